"""The three kinds of work in the studies. Each takes all that it needs, so that it can run on any machine."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from homing.grounding.answer import Stop
from homing.grounding.feedback import Feedback
from homing.grounding.grounder import Grounder
from homing.grounding.model import load_grounding
from homing.grounding.recall.recall import Recall
from homing.hardware import pick_device
from homing.learning.adapting.candidates import make_candidate
from homing.learning.adapting.update import Update
from homing.learning.backbones import AnyModel, navigator_of
from homing.learning.corpus import Corpus
from homing.learning.corrections import correct
from homing.learning.experts import ExpertKind
from homing.learning.planner.dagger import encode_once
from homing.learning.planner.entropy import minimise_entropy
from homing.navigation.episodes import Episode
from homing.navigation.memory import Memory, observe
from homing.navigation.planner.model import Model
from homing.navigation.planner.planner import Planner
from homing.navigation.runs import arrived
from homing.navigation.trips import MAX_INSTRUCTION_CHARACTERS, Navigator, Policy, Request, Walk, simulate
from homing.progress import silent
from homing.studies.paper.protocol import MOST_DEPLOYED, Split, Stage, Trial
from homing.studies.paper.speakers import PLAIN, restyle
from homing.world.building import Building


class Bank(NamedTuple):
    """What deployment in one building left. It holds no embedding, so any weights can start from it."""

    visited: list[str]
    visited_after: list[int]
    """How many of those places had been visited after each trip."""
    stops: list[str]

    def memory(self, building: Building, trips: int = MOST_DEPLOYED) -> Memory:
        memory = Memory()
        for place in self.visited[: self.visited_after[:trips][-1]]:
            memory.record(observe(building, place))
        return memory


Banks = Mapping[str, Bank]


@dataclass(frozen=True)
class Bench:
    """One seed of the experiment."""

    buildings: Mapping[str, Building]
    splits: Mapping[str, Split]
    source: Corpus
    passes: float
    seed: int
    device: str

    def deploy(self, model: AnyModel) -> dict[str, Bank]:
        """The first stage: the unadapted model follows instructions, and keeps what it discovers."""
        navigator, banks = self._navigator(model), {}
        for scan, split in self.splits.items():
            memory, counts, stops = Memory(), [], []
            for episode in split.deployed:
                stops.append(self._walk(navigator, episode, PLAIN, memory)[-1])
                counts.append(len(memory.visited))
            banks[scan] = Bank(list(memory.visited), counts, stops)
        return banks

    def goals(self, stage: Stage, banks: Banks) -> list[tuple[Request, str, Memory]]:
        """The user gives each trip's goal and nothing else; or, with `right-or-wrong`, confirms the right stops."""
        goals = []
        for scan, split in self.splits.items():
            building = self.buildings[scan]
            memory = banks[scan].memory(building, stage.explored)
            for number, episode in enumerate(split.deployed[: stage.feedback]):
                request = _request(episode, stage.speakers[number % len(stage.speakers)])
                stop = banks[scan].stops[number]
                if stage.signal != "right-or-wrong":
                    goals.append((request, episode.goal, memory))
                elif arrived(building, stop, episode.goal):
                    goals.append((request, stop, memory))
        return goals

    def adapt(self, model: AnyModel, stage: Stage, banks: Banks) -> AnyModel:
        """The second and third stages."""
        goals, device = self.goals(stage, banks), pick_device(self.device)
        if stage.signal == "entropy":
            assert isinstance(model, Model)
            requests = [(request, memory) for request, _, memory in goals]
            model = minimise_entropy(model, requests, passes=self.passes, seed=self.seed, device=device)
        else:
            expert: ExpertKind = "ndtw" if stage.signal == "ndtw" else "spl"
            update = Update(source=self.source, expert=expert, passes=self.passes, seed=self.seed, device=device)
            model = update(model, correct(goals)[0])
        model.network.cpu()
        return model

    def test(self, model: AnyModel, trial: Trial, banks: Banks) -> dict[str, list[str]]:
        """The route of each test episode. The memory goes on growing, as in the paper."""
        shared, routes = self._navigator(model), {}
        for scan, split in self.splits.items():
            memory = banks[scan].memory(self.buildings[scan]) if trial.start == "warm" else Memory()
            navigator = shared if trial.site == "no" else self._as_site(model, trial, scan, banks[scan], memory)
            for episode in split.tests_of(trial):
                known = Memory() if trial.start == "fresh" else memory
                routes[episode.id] = self._walk(navigator, episode, trial.speaker, known)
        return routes

    def _as_site(self, model: AnyModel, trial: Trial, scan: str, bank: Bank, memory: Memory) -> Navigator:
        building, device = self.buildings[scan], pick_device(self.device)
        feedback = [
            Feedback(number, each.request(), stop, "goal", each.goal, memory.route(each.start, each.goal))
            for number, (each, stop) in enumerate(zip(self.splits[scan].deployed, bank.stops, strict=True))
        ]
        feedback = [
            replace(each, asked=Stop(place=each.stop, confidence=0, words=each.request.text)) for each in feedback
        ]
        if trial.site != "recall":
            model = make_candidate(model, model, memory, feedback, trial.site, self.device, silent).model or model
        grounder = Grounder(
            navigator_of(model, device), Recall(model), lambda place: building.places[place].position, load_grounding()
        )
        for each in feedback:
            grounder.learn(each, encode_once(each.request.text).embedding.numpy())
        return grounder

    def _navigator(self, model: AnyModel) -> Navigator:
        navigator = navigator_of(model, pick_device(self.device))
        return _EncodingOnce(navigator) if isinstance(navigator, Planner) else navigator

    def _walk(self, navigator: Navigator, episode: Episode, speaker: str, memory: Memory) -> list[str]:
        return simulate(Walk(navigator, _request(episode, speaker), memory), self.buildings[episode.scan]).route


@dataclass(frozen=True)
class _EncodingOnce:
    planner: Planner

    def begin(self, request: Request, memory: Memory) -> Policy:
        return self.planner.guide(request, encode_once(request.text), memory)


def _request(episode: Episode, speaker: str) -> Request:
    if speaker == PLAIN:
        return episode.request()
    return Request(restyle(episode.text, speaker)[:MAX_INSTRUCTION_CHARACTERS], episode.start, episode.heading_deg)
