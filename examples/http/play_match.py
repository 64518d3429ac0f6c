"""Plays one match, from the tickets to the new ratings.

    export WONDER_API_KEY=...        # and WONDER_URL, unless it is http://127.0.0.1:8080
    python3 examples/http/play_match.py
"""

import random
import sys
from typing import TypedDict
from uuid import uuid4

from service import Problem, Service, segment

QUEUE = "duel"
# Each player's round trip to each region, in milliseconds.
ROUND_TRIPS = {
    "ash": {"eu": 24, "us": 95},
    "misty": {"eu": 31, "us": 110},
}


class Player(TypedDict):
    id: str


class Team(TypedDict):
    players: list[Player]


class Match(TypedDict):
    id: str
    region: str
    teams: list[Team]


def join_queue(service: Service, player: str) -> str:
    """The game chooses the ticket's id, so sending it twice queues the player once."""
    ticket_id = str(uuid4())
    # With no `mu`, the player has their stored rating.
    body = {"queue": QUEUE, "players": [{"id": player, "rtts": ROUND_TRIPS[player]}]}
    service.call("PUT", f"/v1/tickets/{ticket_id}", body)
    print(f"{player} is waiting in {QUEUE}")
    return ticket_id


def wait_for_match(service: Service, ticket_id: str) -> Match:
    """Asking for a ticket also keeps it alive."""
    while True:
        ticket = service.call("GET", f"/v1/tickets/{ticket_id}?wait=20")
        if ticket["status"] == "matched":
            match: Match = ticket["match"]
            return match
        if ticket["status"] == "ended":
            sys.exit(f"ticket {ticket_id} has ended without a match")


def main() -> None:
    service = Service.from_environment()
    tickets = [join_queue(service, player) for player in ROUND_TRIPS]
    match = wait_for_match(service, tickets[0])
    print(f"match {match['id']} is played in {match['region']}")

    # One rank for each team, and 1 is the winner's.
    ranks = random.sample([1, 2], k=2)
    service.call("POST", f"/v1/matches/{segment(match['id'])}/result", {"ranks": ranks})
    for winner in match["teams"][ranks.index(1)]["players"]:
        print(f"{winner['id']} won")

    for row in service.call("GET", f"/v1/queues/{QUEUE}/leaderboard")["players"]:
        print(f"{row['player']:<8} rating {row['mu']:.0f}, games {row['games']}")


if __name__ == "__main__":
    try:
        main()
    except Problem as problem:
        sys.exit(str(problem))
