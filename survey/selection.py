"""The filters that the disagreement page, the API, the command and the downloads share."""

from pydantic import BaseModel, Field

from catalog.models import Collection
from core.errors import Missing
from survey.models import AnswerQuerySet


class Selection(BaseModel):
    study: str = Field("", description="Only the answers of the study with this name.")
    tag: str = Field("", description="Only the answers about this tag.")
    real_only: bool = Field(False, description="Leave out simulated answers.")

    @property
    def narrows(self) -> bool:
        return bool(self.study or self.tag.strip() or self.real_only)

    def narrow(self, collection: Collection, answers: AnswerQuerySet) -> AnswerQuerySet:
        if self.study:
            study = collection.studies.filter(name=self.study).first()
            if study is None:
                raise Missing(f"There is no study called “{self.study}”. Give its name, not its title.")
            answers = answers.filter(study=study)
        if self.tag.strip():
            answers = answers.filter(tag=collection.tags.named(self.tag))
        return answers.real() if self.real_only else answers
