import gzip

import pytest

from app.errors import InvalidInput


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("case,start,end\n", "no rows"),
        ('id,hours,note\n1,1,"x\n2,2,y\n3,3,z\n', "quote on line 2"),
        ("id,hours\n1,1,5\n2,2\n", "Row 2 has more cells"),
        ("case,start\n1,2024-01-01\n2,2024-01-02\n", "only one time"),
        ("[1, 2,]", "no valid JSON"),
        ('{"cases": 3}', "JSON must be a list"),
        ('id,hours,note\n1,1,"x\n2,2,y\n3,3,4" disk\n', "quote on line 2"),
        ("<!DOCTYPE html><html><table>", "a web page"),
        ("%PDF-1.7", "a PDF"),
    ],
)
def test_a_file_that_cannot_be_read_gets_its_cause_named(read, content, cause):
    with pytest.raises(InvalidInput, match=cause):
        read(content)


@pytest.mark.parametrize(
    "content",
    [
        '{"ocel:global-log": {}, "ocel:events": {}, "ocel:objects": {}}',
        '{"objectTypes": [], "eventTypes": [], "objects": [], "events": []}',
        '<?xml version="1.0"?>\n<log><object-types/><event-types/><objects/><events></events></log>',
        "ocel:eid,ocel:activity,ocel:timestamp,ocel:type:order\n1,a,2024-01-01,['o1']\n",
        "SQLite format 3\0 CREATE TABLE event_map_type (ocel_type TEXT)",
        gzip.compress(b'{"objectTypes": []}'),
    ],
)
def test_an_object_centric_log_is_named(read, content):
    with pytest.raises(InvalidInput, match=r"\(OCEL\).*Flatten it"):
        read(content)


def test_a_flattened_object_centric_log_is_read(hours):
    log = "ocel:eid,ocel:type:item,case:concept:name,time:timestamp\n1,<events>,o1,2024-01-01\n2,i,o1,2024-01-02\n"

    assert hours(log) == [24]
