"""Wonder trading for a game with its own save files.

    export WONDER_API_KEY=...        # and WONDER_URL, unless it is http://127.0.0.1:8080
    python3 examples/http/trade.py saves
    python3 examples/http/trade.py saves --holdings > holdings.jsonl
    wonder audit --holdings holdings.jsonl

Kill it, the server or the database at any moment, and run it again: no Pokemon is lost or copied.
"""

import argparse
import json
import random
import signal
import sys
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NotRequired, TypedDict
from uuid import uuid4

from saves import NewOffer, Pokemon, Save, SaveFolder
from service import Problem, Service, segment

STARTERS = {
    "ash": ["pikachu", "pidgey", "caterpie"],
    "misty": ["staryu", "psyduck", "goldeen"],
}


class Offer(TypedDict):
    id: str
    status: Literal["queued", "ready", "settled", "withdrawn"]
    hidden: NotRequired[bool]
    cause: NotRequired[str]
    received: NotRequired[Pokemon]


@dataclass
class Trader:
    service: Service
    folder: SaveFolder
    save: Save
    patience: float

    def log_in(self) -> None:
        """Finishes whatever a crash has left. There is no other recovery."""
        unsettled = self.service.call("GET", f"/v1/players/{segment(self.save.player)}/offers")
        for offer in unsettled["offers"]:
            # An offer is sent only once it is in the save. So if it has left, it was redeemed.
            if offer["status"] == "ready" and offer["id"] not in self.save.offers:
                self.post(offer["id"], "settle")
        for offer_id in list(self.save.offers):
            self.finish(offer_id)

    def trade(self, pokemon: Pokemon, channel: str) -> None:
        body = NewOffer(
            player=self.save.player,
            channel=channel,
            pokemon=pokemon,
            # A real game would take this from the player's rank.
            meta={"wonder.cooldown": "0"},
        )
        check = self.service.call("POST", "/v1/offer-checks", body)
        if not check["ok"]:
            self.tell(f"keeps {pokemon['species']}. {check['detail']}")
            return

        # One save swaps the Pokemon for the offer. Only then may the service hear of it.
        offer_id = str(uuid4())
        self.save.party.remove(pokemon)
        self.save.offers[offer_id] = body
        self.folder.write(self.save)
        self.finish(offer_id)

    def finish(self, offer_id: str) -> None:
        """Takes an offer that is in the save to its end, from whichever step it has reached."""
        sent = self.save.offers[offer_id]["pokemon"]
        offer = self.send(offer_id)
        while offer["status"] == "queued":
            offer = self.wait_or_cancel(offer_id)
        if offer["status"] == "settled":
            raise RuntimeError(f"the save of {self.save.player} is older than their last trade")
        if offer["status"] == "withdrawn":
            self.redeem(offer_id, sent)
            self.tell(f"has {sent['species']} back, which could not be sent")
            return
        if offer["hidden"]:
            offer = self.post(offer_id, "claim")

        self.redeem(offer_id, offer["received"])
        self.post(offer_id, "settle")
        self.tell(f"sent {sent['species']} and got {offer['received']['species']} ({offer['cause']})")

    def send(self, offer_id: str) -> Offer:
        try:
            offer: Offer = self.service.call("PUT", path_of(offer_id), self.save.offers[offer_id])
        except Problem as problem:
            if problem.code == "offer_changed":
                # An update of the game has rewritten the save. The offer on record still counts.
                offer = self.service.call("GET", path_of(offer_id))
                return offer
            if problem.status not in (400, 413, 422):
                raise
            # An error never gives a Pokemon back, since an earlier try may still get through.
            # A cancel is put on record, and so decides that for good.
            return self.post(offer_id, "cancel")
        return offer

    def wait_or_cancel(self, offer_id: str) -> Offer:
        offer: Offer = self.service.call("GET", f"{path_of(offer_id)}?wait={self.patience}")
        try:
            return self.post(offer_id, "cancel") if offer["status"] == "queued" else offer
        except Problem as problem:
            if problem.code != "cancel_disabled":
                raise
            return offer

    def redeem(self, offer_id: str, pokemon: Pokemon) -> None:
        """One save swaps the offer for its result. Only then may it be settled."""
        del self.save.offers[offer_id]
        self.save.party.append(pokemon)
        self.folder.write(self.save)

    def post(self, offer_id: str, step: Literal["cancel", "claim", "settle"]) -> Offer:
        offer: Offer = self.service.call("POST", f"{path_of(offer_id)}/{step}")
        return offer

    def tell(self, news: str) -> None:
        sys.stdout.write(f"{self.save.player} {news}\n")
        sys.stdout.flush()


def path_of(offer_id: str) -> str:
    return f"/v1/offers/{segment(offer_id)}"


def catch(species: str) -> Pokemon:
    """The payload holds all that only the game understands."""
    details = json.dumps({"nature": random.choice(["bold", "calm", "timid"])})
    return Pokemon(
        id=str(uuid4()),
        species=species,
        level=random.randint(5, 20),
        payload={"version": 1, "bytes": b64encode(details.encode()).decode()},
    )


def print_holdings(saves: list[Save]) -> None:
    """The lines that `wonder audit --holdings` reads."""
    for save in saves:
        party = [pokemon["id"] for pokemon in save.party]
        offers = {offer_id: body["pokemon"]["id"] for offer_id, body in save.offers.items()}
        print(json.dumps({"player": save.player, "pokemon": party, "offers": offers}))


def main() -> None:
    parser = argparse.ArgumentParser(description="Trades for every player in a folder of saves.")
    parser.add_argument("saves", type=Path, help="the folder; an empty one gets two players")
    parser.add_argument("--trades", type=int, default=1, help="how many offers each player makes")
    parser.add_argument("--channel", default="main", help="where they make them")
    parser.add_argument("--patience", type=float, default=15, help="seconds until they cancel")
    parser.add_argument("--holdings", action="store_true", help="only print what the saves hold")
    args = parser.parse_args()

    folder = SaveFolder(args.saves)
    if args.holdings:
        print_holdings(folder.read_all())
        return
    service = Service.from_environment()
    if not folder.read_all():
        for player, party in STARTERS.items():
            folder.write(Save(player, [catch(species) for species in party], offers={}))

    def play(save: Save) -> None:
        trader = Trader(service, folder, save, args.patience)
        trader.log_in()
        for _ in range(args.trades if save.party else 0):
            trader.trade(random.choice(save.party), args.channel)

    saves = folder.read_all()
    with ThreadPoolExecutor(len(saves)) as players:
        list(players.map(play, saves))


if __name__ == "__main__":
    # The saves are safe at every moment, so Ctrl-C need not wait for the players' threads.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        main()
    except Problem as problem:
        sys.exit(str(problem))
