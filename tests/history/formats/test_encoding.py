import pytest

from app.errors import InvalidInput

LOG = "case,activity,time\nMüller,a,2024-01-01\nMöller,a,2024-01-02\nMüller,b,2024-01-03\nMöller,b,2024-01-05\n"


@pytest.mark.parametrize(
    ("encoding", "values"),
    [
        ("cp1252", ["Geschäftskunde", "Öffentliche Behörde"]),
        ("cp1250", ["Spółka z ograniczoną odpowiedzialnością", "Urząd miasta Łódź"]),
        ("cp1251", ["Государственный заказчик", "Частный клиент"]),
        ("cp932", ["個人のお客様", "法人のお客様"]),
        ("utf-16-be", ["Geschäftskunde", "Öffentliche Behörde"]),
    ],
)
def test_text_keeps_its_letters_in_any_usual_encoding(read, encoding, values):
    table = "hours,customer\n" + "".join(f"{row},{values[row % 2]}\n" for row in range(20))

    assert read(table.encode(encoding)).report.attributes[0].values == values


@pytest.mark.parametrize(
    ("content", "place"),
    [
        (LOG.encode() + b"M\xffller,a,2024-01-06\n", "line 6"),
        (LOG.encode("utf-8-sig") + b"M\xffller,a,2024-01-06\n", "line 6"),
        (LOG.encode() + LOG.encode("cp1252"), "line 7"),
        (LOG.encode() + b"M\xc3", "line 6"),
        (LOG.encode("utf-16")[:-1], "line 5"),
        (b"hours\n1\n1\0\0\0" + b"5\n", "line 3"),
        (LOG.encode("cp1252").decode(errors="replace"), "row 2"),
    ],
    ids=["a wrong byte", "after a mark", "two encodings", "cut utf-8", "cut utf-16", "zeroed", "damaged before"],
)
def test_damaged_text_is_refused(read, content, place):
    with pytest.raises(InvalidInput, match=f"damaged.*{place}"):
        read(content)


def test_a_lost_letter_that_changes_no_duration_is_only_kept_out_of_the_context(read):
    reading = read("id,hours,tier\n1,1,gro\ufffd\n2,2,klein\n3,3,klein\n")

    assert (reading.report.cases, reading.report.attributes) == (3, [])


def test_nul_for_an_empty_cell_is_no_damage(hours):
    assert hours("id,note,hours\n1,\0,1\n2,x,2\n") == [1, 2]
