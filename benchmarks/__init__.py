"""Measures orchweb, alone or beside a real Heat."""
