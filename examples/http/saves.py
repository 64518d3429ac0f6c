"""The game's own save files, one for each player."""

import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import NotRequired, TypedDict


class Payload(TypedDict):
    version: int
    bytes: str


class Pokemon(TypedDict):
    id: str
    species: str
    level: int
    payload: NotRequired[Payload]


class NewOffer(TypedDict):
    player: str
    channel: str
    pokemon: Pokemon
    meta: dict[str, str]


@dataclass
class Save:
    """A Pokemon is in `party` or in `offers`, never in both. One process writes it at a time."""

    player: str
    party: list[Pokemon]
    offers: dict[str, NewOffer]


@dataclass(frozen=True)
class SaveFolder:
    path: Path

    def read_all(self) -> list[Save]:
        files = sorted(self.path.glob("*.json"))
        return [Save(**json.loads(file.read_bytes())) for file in files]

    def write(self, save: Save) -> None:
        """After a crash the file is the old save or the new one. Once this returns, it is the new one."""
        self.path.mkdir(parents=True, exist_ok=True)
        draft = self.path / f"{save.player}.draft"
        with draft.open("w", encoding="utf-8") as file:
            json.dump(asdict(save), file, indent=2)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(self.path / f"{save.player}.json")
        # The new name is durable only once the folder is. Windows cannot be asked for that.
        if os.name == "posix":
            folder = os.open(self.path, os.O_RDONLY)
            try:
                os.fsync(folder)
            finally:
                os.close(folder)
