"""What the project has learned: the documents under docs/solutions/, and how they are found again."""

from donewell.documents.memory.ranking import Recalled, recall

__all__ = ["Recalled", "recall"]
