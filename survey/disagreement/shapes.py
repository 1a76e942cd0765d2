"""The report, as the page, the API and the command give it. A figure is null where data is too thin."""

from pydantic import BaseModel, Field


class Histogram(BaseModel):
    bins: list[str] = []
    pairs: list[int] = []


class Spread(BaseModel):
    pairs: int = Field(0, description="Pairs with more than one score.")
    mean_sd: float | None = None
    mean_sd_ci99: float | None = Field(None, description="Half the interval's width.")
    sd_histogram: Histogram = Histogram()


class KindTest(BaseModel):
    t: float
    p: float


class DisputedTag(BaseModel):
    key: int = Field(exclude=True)
    tag: str
    pairs: int
    scores: int
    sd: float = Field(description="Pooled over the tag's pairs.")
    adjusted_sd: float = Field(description="Drawn towards the overall figure; the list is ranked by it.")


class DisputedPair(BaseModel):
    item_key: int = Field(exclude=True)
    item: str
    title: str
    tag: str
    counts: list[int] = Field(description="Of the scores 1 to 5.")
    sd: float
    adjusted_sd: float


class RaterFigures(BaseModel):
    key: int = Field(exclude=True)
    rater: str
    simulated: bool
    answers: int
    compared: int = Field(description="Their scores on pairs that someone else has scored too.")
    bias: float | None = Field(description="How far above the others' mean they score.")
    spread: float | None = Field(description="The standard deviation of their own scores.")
    distance: float | None = Field(description="Their mean absolute distance from the others' mean.")
    agreement: float | None = Field(description="The share of the others who gave the same score.")


class Disagreement(BaseModel):
    answers: int
    not_sure: int
    simulated_answers: int = Field(description="How many of the answers come from a program, not a person.")
    raters: int
    pairs: int = Field(description="Item-tag pairs with at least one score.")
    multi_rated_pairs: int
    scores_histogram: Histogram
    mean_sd: float | None = None
    mean_sd_ci99: float | None = Field(None, description="Half the interval's width.")
    sd_histogram: Histogram = Histogram()
    mae_floor_mean: float | None = None
    mae_floor_median: float | None = None
    alpha_ordinal: float | None = None
    alpha_ordinal_low99: float | None = None
    alpha_ordinal_high99: float | None = None
    exact_agreement: float | None = None
    agreement_within_one: float | None = None
    by_kind: dict[str, Spread] = {"subjective": Spread(), "objective": Spread()}
    kind_test: KindTest | None = Field(None, description="Welch's t-test of subjective against objective.")
    most_disputed_tags: list[DisputedTag] = []
    least_disputed_tags: list[DisputedTag] = []
    most_disputed_pairs: list[DisputedPair] = []
    least_disputed_pairs: list[DisputedPair] = []
