"""Every setting. These classes are the ROS parameters, the YAML keys, `--set` and docs/reference/parameters.md."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, Literal

from pydantic import Field, ValidationInfo, field_validator, model_validator

from insightsee_ros.core import ROLES, Failure, Question, Roi, Role
from insightsee_ros.settings.cameras import DEFAULT_CAMERA, CameraOptions, NamedCamera
from insightsee_ros.settings.catalog import AGENTS, FORMS, UNSURE, answerer_of, strategy_name
from insightsee_ros.settings.locating import LocateSettings
from insightsee_ros.settings.memory import MemorySettings
from insightsee_ros.settings.model import ModelSpec
from insightsee_ros.settings.question import QuestionSettings
from insightsee_ros.settings.validation import Root, Section, check_names, flatten, nest
from insightsee_ros.settings.watch import DeclaredWatch, Watch

ADAPTIVE_STEPS = ("ocr", "rotation", "habit", "debate")
DEBATE_TOOLS = ("ocr", "detector")

_CONCURRENT_ON_A_SERVER = 8
OFFLINE_TIMEOUT = 1800.0
"""The default timeout of the command line and of evaluations. No robot waits there, so a slow CPU may take long."""

ROS_PARAMETERS = ("use_sim_time", "start_type_description_service", "qos_overrides")
"""The parameters that every ROS node has."""
LIVE = (
    *("strategy", "max_rounds", "debate_tools", "votes", "adaptive_steps", "temperature", "seed", "max_image_side"),
    *("timeout", "cut_short", "fallback_after", "max_calls_per_hour", "max_tokens_per_hour", "max_cost_per_hour"),
    *("max_skew", "max_frame_age", "frame_wait", "allow_blank_frames", "on_doubt", "min_confidence"),
)
"""The settings that may change while an Engine runs."""
_REQUEST_OPTIONS = ("strategy", "on_doubt", "timeout", "min_confidence", "temperature", "seed", "max_frame_age")


class Agents(Section):
    describer: ModelSpec = ModelSpec()
    reasoner_a: ModelSpec = ModelSpec()
    reasoner_b: ModelSpec = ModelSpec()
    decider: ModelSpec = ModelSpec()


class AnswerSettings(Section):
    strategy: str = Field(default="debate", examples=list(FORMS["strategy"]))
    """How an answer is reached: a built-in strategy, or a function of your own. taught asks a classifier."""
    classifiers: tuple[str, ...] = ()
    """Files from `insightsee teach`, or folders of them, for the strategy taught. Each knows its question."""
    on_doubt: str = Field(default=UNSURE, examples=list(FORMS["on_doubt"]))
    """What the strategy taught does with a picture that its classifier has doubts about, or without a classifier."""
    prompts: str = ""
    """A folder of templates that replace the built-in ones of the same name."""
    max_rounds: int = Field(default=2, ge=0, le=10)
    """The most rounds of challenges in a debate. In one round, each reasoner speaks once."""
    debate_tools: tuple[str, ...] = DEBATE_TOOLS
    """What the agents of `debate` may use. With an empty list, the debate is the paper's and nothing more."""
    votes: int = Field(default=3, ge=2, le=26)
    """The number of answers that `vote` combines. A question with more choices than that gets one for each choice."""
    adaptive_steps: tuple[str, ...] = ADAPTIVE_STEPS
    """The steps that `adaptive` may take beyond its first two answers. The step ocr needs the `ocr` extra."""
    temperature: float = Field(default=0.0, ge=0, le=2)
    """The sampling temperature. At 0, the model gives its most probable answer."""
    seed: int | None = Field(default=None, ge=0, le=2**31 - 1)
    """Makes sampling repeatable, on servers that honour it."""
    max_image_side: int = Field(default=0, ge=0, le=8192)
    """A picture with a longer side, in pixels, is shrunk before it is sent. 0 means 512 for SmolVLM, else 1024,
    or less when the embedded `model: auto` picks a smaller size, or the embedded model gets more than 6 pictures."""
    min_confidence: float = Field(default=-1.0, ge=-1, le=1)
    """When positive, an answer with a lower or an unknown confidence is `unsure`. With 0, a guess is answered too.
    -1 means the default limits of `calibration: auto`, under which a guess is `unsure`."""
    calibration: str = "auto"
    """A file from `insightsee calibrate`. It makes `confidence` a probability, and may set a threshold. auto means the
    embedded model's shipped calibration and the default limits for guesses. An empty text means neither."""

    @field_validator("min_confidence", mode="wrap")
    @classmethod
    def _a_threshold_or_the_default(cls, given: Any, checked: Callable[[Any], float]) -> float:
        with suppress(ValueError):
            if (number := checked(given)) >= 0 or number == -1:
                return number
        raise ValueError("must be a number from 0 to 1, or -1 for the default.")

    @field_validator("strategy", "on_doubt")
    @classmethod
    def _valid_name(cls, given: str, info: ValidationInfo) -> str:
        if not (name := strategy_name(given, FORMS[str(info.field_name)])):
            raise ValueError  # without a text, so that the message lists the allowed values
        return name

    @field_validator("adaptive_steps", "debate_tools")
    @classmethod
    def _known_names(cls, given: tuple[str, ...], info: ValidationInfo) -> tuple[str, ...]:
        """The default lists all that there are."""
        names, known = {name.lower() for name in given}, cls.model_fields[str(info.field_name)].default
        if unknown := names - set(known):
            raise ValueError(f"has {min(unknown)!r}. Use any of {', '.join(known)}.")
        return tuple(name for name in known if name in names)


class LoadSettings(Section):
    timeout: float = Field(default=60.0, gt=0, le=86_400)
    """Seconds that a whole request may take, including the queue, the wait for a frame, the model and retries."""
    max_retries: int = Field(default=3, ge=0, le=10)
    """How often a model call is retried after a transient fault: a lost connection, or HTTP 408, 409, 429 or 5xx."""
    max_concurrent: int = Field(default=0, ge=0, le=256)
    """How many requests may use the models at once. 0 means 1 with an embedded model, and otherwise 8."""
    max_queue: int = Field(default=16, ge=0, le=1000)
    """How many further requests may wait in the queue. The next one gets the status `busy`."""
    embedded_threads: int = Field(default=0, ge=0, le=256)
    """CPU threads of an embedded server. 0 means one for each core that the process may use, up to 8."""
    embedded_encoder: Literal["auto", "onnx", "llama.cpp"] = "auto"
    """What encodes the pictures of an embedded SmolVLM. auto means the faster onnx, if that is installed."""
    use_gpu: bool = True
    """Let the embedded model, the detector and the classifiers use a GPU, if their installed runtime has one."""
    cut_short: bool = True
    """At the deadline, give the answer that is leading among the agents, if there is one, instead of `timed_out`."""
    fallback_after: float = Field(default=15.0, gt=0, le=86_400)
    """Seconds that one call of the main model may take before the `fallback` is used; at most half of `timeout`."""
    max_calls_per_hour: int = Field(default=0, ge=0, le=1_000_000_000)
    """The cap on model calls in any hour, including retries. Beyond it, requests are `over_budget`. 0 means no cap."""
    max_tokens_per_hour: int = Field(default=0, ge=0, le=1_000_000_000_000)
    """The cap on prompt and generated tokens together in any hour. 0 means no cap."""
    max_cost_per_hour: float = Field(default=0.0, ge=0, le=1_000_000_000)
    """The cap on cost in any hour, in the currency of the prices, which every model then needs. 0 means no cap."""


class NodeSettings(Section):
    autostart: bool = True
    """Configure and activate at the start. Otherwise wait for `ros2 lifecycle` or a lifecycle manager."""
    watch_names: tuple[str, ...] = ()
    """The names of the declared watches. Each is set under `watches.<name>`, and published on `~/watches/<name>`."""
    watches: dict[str, DeclaredWatch] = Field(default_factory=dict)
    records: str = ""
    """A folder in which the node stores each decision, with its pictures. If it is empty, nothing is stored."""
    max_records_mb: float = Field(default=1000.0, gt=0, le=1_000_000_000)
    """Megabytes that the records may take. Repeated failures go first, then classifiers' answers, then looks."""


class CameraSettings(CameraOptions):
    camera_names: tuple[str, ...] = ()
    """The names of the cameras other than the default one. Each is set under `cameras.<name>`."""
    cameras: dict[str, NamedCamera] = Field(default_factory=dict)
    max_skew: float = Field(default=0.1, ge=0, le=86_400)
    """Seconds by which the stamps of one question's cameras, or of a picture and its depth, may differ."""
    max_frame_age: float = Field(default=2.0, gt=0, le=10_000_000_000)
    """The greatest age of a frame when it is chosen, in seconds. Both its stamp and its arrival time count."""
    frame_wait: float = Field(default=5.0, ge=0, le=86_400)
    """Seconds to wait for a usable frame before `no_frame` or `stale_frame`."""
    allow_blank_frames: bool = False
    """Allow a camera frame that shows nothing, as with a covered lens or in dense fog. Otherwise it is `bad_frame`."""


class Settings(
    NodeSettings,
    MemorySettings,
    CameraSettings,
    LoadSettings,
    LocateSettings,
    QuestionSettings,
    AnswerSettings,
    ModelSpec,
    Root,
):
    """`Settings(strategy="direct", agents={"decider": {"model": "..."}})`. A bad value raises SettingsError."""

    agents: Agents = Agents()
    fallback: ModelSpec = ModelSpec()
    judge: ModelSpec = ModelSpec()
    standby: ModelSpec = ModelSpec()

    @model_validator(mode="after")
    def _consistent(self) -> "Settings":
        check_names("camera_names", self.camera_names, "cameras", self.cameras)
        check_names("watch_names", self.watch_names, "watches", self.watches)
        if DEFAULT_CAMERA in self.camera_names:
            raise ValueError("camera_names has default, the camera on `image`, which is always there. Leave it out.")
        self._check_questions(self.camera_names)
        for name in self.watch_names:
            self._check_watch(name, self.watches.get(name, DeclaredWatch()))
        specs = [*map(self.agent_model, ROLES), self.fallback_model()] if self.max_cost_per_hour else []
        if unpriced := [spec.model for spec in specs if spec and None in (spec.input_price, spec.output_price)]:
            raise ValueError(
                f"max_cost_per_hour needs prices, and the model {unpriced[0]} has none. "
                "Set its input_price and output_price, to 0.0 if it is free."
            )
        return self

    def _check_watch(self, name: str, declared: DeclaredWatch) -> None:
        try:
            named = self.questions.get(self.name_of(declared.question))
            watch = declared.watch(named)
            replace(watch, question=named.completed(watch.question) if named else watch.question).checked()
        except Failure as failure:
            raise ValueError(f"watches.{name}: {failure}") from None
        declared.check_cameras(f"watches.{name}", self.camera_names, inherited=named.cameras if named else ())

    def changed(self, values: Mapping[str, Any]) -> "Settings":
        """A checked copy with other values, which may have dotted names."""
        return Settings(**nest(self.given() | flatten(values))) if values else self

    def given(self) -> dict[str, Any]:
        """The settings that were set rather than left at their defaults, by dotted name."""
        return flatten(self.model_dump(exclude_unset=True))

    def without(self, *names: str) -> "Settings":
        """A copy with these settings, or groups of them, at their defaults."""
        return Settings(**self.model_dump(exclude_unset=True, exclude=set(names)))

    def declared_watches(self) -> dict[str, Watch]:
        """Each declared watch by its name."""
        return {name: own.watch(self.questions.get(self.name_of(own.question))) for name, own in self.watches.items()}

    def declared_questions(self, *, watches: bool = True) -> dict[str, Question]:
        """What the settings say will be asked, by its place in them, such as `questions.bay` or `watches.door`."""
        named = {f"questions.{name}": Question(name) for name in self.questions}
        watched = self.declared_watches() if watches else {}
        return named | {f"watches.{name}": watch.question for name, watch in watched.items()}

    def declares(self, roi: Roi) -> bool:
        """Whether a named question or a declared watch has this region."""
        return any(roi in own.regions for own in (*self.questions.values(), *self.watches.values()))

    def options_of(self, question: Question, name: str) -> dict[str, Any]:
        """The settings that a question changes by its own options, and by those of the named question `name`."""
        named = self.questions[name].model_dump(include={*_REQUEST_OPTIONS, "prompts", "calibration"}) if name else {}
        own = ((option, getattr(question, option)) for option in _REQUEST_OPTIONS)
        return {option: value for option, value in (*named.items(), *own) if value is not None}

    def agents_strategies(self) -> list[str]:
        """Every strategy of the agents that the node, a named question or a declared watch names."""
        declared = (
            name for own in (*self.questions.values(), *self.watches.values()) for name in (own.strategy, own.on_doubt)
        )
        names = dict.fromkeys((self.strategy, self.on_doubt, *declared))
        return [name for name in names if name and name != UNSURE and answerer_of(name) == AGENTS]

    def paths(self, setting: str) -> dict[str, Any]:
        """Each value of a setting such as `prompts`, by its dotted name: the node's own, and the named questions'."""
        own = {f"questions.{name}.{setting}": getattr(named, setting, None) for name, named in self.questions.items()}
        every = {setting: getattr(self, setting, None)} | own
        not_files = (None, "auto") if setting == "calibration" else (None,)
        return {name: path for name, path in every.items() if path not in not_files}

    def all_cameras(self) -> dict[str, NamedCamera]:
        """Every camera by name, the default one first, each with its topic and what it inherits."""
        default = NamedCamera(topic="image", **self.model_dump(include=set(CameraOptions.model_fields)))
        cameras = {DEFAULT_CAMERA: default}
        for name in self.camera_names:
            own = self.cameras.get(name, NamedCamera())
            not_inherited = ("rotation", "content", "depth_topic", "info_topic", "frame_axes")
            given = own.model_dump(include={*not_inherited, *own.model_fields_set})
            cameras[name] = default.model_copy(update=given | {"topic": own.topic or f"{name}/image"})
        return cameras

    def cameras_of(self, name: str) -> dict[str, NamedCamera]:
        """The cameras of the named question `name`, in order. Any other question is about the default camera."""
        cameras = self.all_cameras()
        return {own: cameras[own] for own in (name and self.questions[name].cameras) or [DEFAULT_CAMERA]}

    def describes_a_camera(self, name: str) -> bool:
        """Where only pictures are asked about, settings that say nothing of a question's camera describe none."""
        return bool(name or self.model_fields_set & {"rotation", "content"})

    def concurrency(self, specs: Iterable[ModelSpec] = ()) -> int:
        """How many requests use the models at once. An embedded server takes only one call at a time."""
        embedded = any(not spec.base_url for spec in specs or map(self.agent_model, ROLES))
        return self.max_concurrent or (1 if embedded else _CONCURRENT_ON_A_SERVER)

    def agent_model(self, role: Role) -> ModelSpec:
        own: ModelSpec = getattr(self.agents, role)
        return own.over(self)

    def fallback_model(self) -> ModelSpec | None:
        """The fallback is for when the main server is down, so it inherits no `base_url`: by default it is embedded."""
        own = self.fallback.model_dump(exclude_unset=True)
        named = own.get("base_url") or "model" in own
        return ModelSpec.model_validate({"base_url": ""} | own).over(self) if named else None
