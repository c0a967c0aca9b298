import pytest

from app.history.options import Ambiguous, ReadOptions
from app.history.pipeline import read_file


@pytest.fixture
def read(tmp_path):
    """Reads text or bytes from a file whose name says nothing about its format."""

    def read(content, **options):
        path = tmp_path / "upload"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_file(path, ReadOptions(**options))

    return read


@pytest.fixture
def hours(read):
    return lambda content, **options: pytest.approx((read(content, **options).durations / 3600).tolist())


@pytest.fixture
def question(read):
    """The option that the reader asks for, and the values that it offers."""

    def question(content, **options):
        with pytest.raises(Ambiguous) as raised:
            read(content, **options)
        return raised.value.field, [choice.value for choice in raised.value.choices]

    return question
