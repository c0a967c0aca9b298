"""The tables. Importing the package registers all of them."""

from models.corrections import Correction
from models.database import db, writing
from models.demos import DemoClock
from models.diagrams import Diagram, DiagramFetch
from models.engines import Collection, EngineContact, EngineStart, PinnedVersion
from models.experiments import AuditEntry, BatchPolicy, Experiment, History, LearningRun, Process, Proposal
from models.forms import Draft, Submission
from models.instances import Instance, Tally
from models.later_steps import StepLink
from models.people import LoginAttempts, LoginSession, Person, SessionSecret, SignInLink
from models.tokens import Token
from models.webhooks import Delivery
from models.windows import Window

__all__ = [
    "AuditEntry",
    "BatchPolicy",
    "Collection",
    "Correction",
    "Delivery",
    "DemoClock",
    "Diagram",
    "DiagramFetch",
    "Draft",
    "EngineContact",
    "EngineStart",
    "Experiment",
    "History",
    "Instance",
    "LearningRun",
    "LoginAttempts",
    "LoginSession",
    "Person",
    "PinnedVersion",
    "Process",
    "Proposal",
    "SessionSecret",
    "SignInLink",
    "StepLink",
    "Submission",
    "Tally",
    "Token",
    "Window",
    "db",
    "writing",
]
