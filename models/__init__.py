"""The tables. Importing the package registers all of them."""

from models.accounts import Token
from models.database import db, writing
from models.demos import DemoClock
from models.engines import Collection, EngineContact, EngineStart, PinnedVersion
from models.experiments import AuditEntry, BatchPolicy, Experiment, History, LearningRun, Process, Proposal
from models.instances import Instance, Tally
from models.later_steps import Link
from models.people import PasswordGuesses, Person, SessionSecret, SignInLink, Visit
from models.webhooks import Delivery

__all__ = [
    "AuditEntry",
    "BatchPolicy",
    "Collection",
    "Delivery",
    "DemoClock",
    "EngineContact",
    "EngineStart",
    "Experiment",
    "History",
    "Instance",
    "LearningRun",
    "Link",
    "PasswordGuesses",
    "Person",
    "PinnedVersion",
    "Process",
    "Proposal",
    "SessionSecret",
    "SignInLink",
    "Tally",
    "Token",
    "Visit",
    "db",
    "writing",
]
