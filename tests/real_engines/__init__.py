"""Tests on the makers' own software. This is a package so that an engine can stop once these tests are over."""
