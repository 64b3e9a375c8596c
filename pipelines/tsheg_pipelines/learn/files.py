"""What a learner is given."""

from pathlib import Path

from pydantic import BaseModel

from tsheg_schemas.settings import LearnSettings


class LearningFiles(BaseModel):
    sentences: Path  # a sentence a line, with spaces between its words
    models: Path  # the folder for the results

    @property
    def vocabulary(self) -> Path:
        return self.models / "vocabulary.tsv"

    def word_counts(self) -> dict[str, int]:
        with self.vocabulary.open(encoding="utf-8", newline="\n") as lines:
            return {word: int(count) for word, count in (line.split("\t") for line in lines)}


class Lesson(BaseModel):
    learner: str
    files: LearningFiles
    settings: LearnSettings
    threads: int
