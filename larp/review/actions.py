"""What a person can do to rows, and what each action makes of a row's override."""

from typing import Any, Literal

from pydantic import BaseModel, Field

from larp.curation.overrides import MOST_STEPS, Effect, Override


class Action(BaseModel, frozen=True):
    kind: Literal["keep", "drop", "relabel", "promote", "raise", "lower", "withdraw", "renew"]
    positions: list[int] = Field(min_length=1)
    label: str = ""
    seen: list[Effect] | None = None
    """What the page showed as said of each row. If that has changed, the action is refused."""

    @property
    def steers(self) -> bool:
        return self.kind in ("raise", "lower")

    def applied_to(self, said: Override, own_class: str, lapsed: Override | None) -> Override:
        update: dict[str, Any]
        match self.kind:
            case "renew":
                update = (lapsed or said).model_dump(exclude={"id", "content"})
            case "relabel" if self.label != own_class:
                update = {"decision": "relabel", "new_label": self.label}
            case "keep" | "relabel":
                update = {"decision": "keep", "new_label": ""}
            case "promote":
                update = {"decision": said.decision if said.vouches else "keep", "promoted": True}
            case "raise" | "lower":
                steps = said.weight_steps + (1 if self.kind == "raise" else -1)
                update = {"weight_steps": max(-MOST_STEPS, min(steps, MOST_STEPS))}
            case "drop" | "withdraw":
                update = {"new_label": "", "promoted": False, "weight_steps": 0}
                update["decision"] = "drop" if self.kind == "drop" else None
        return said.model_copy(update=update)
