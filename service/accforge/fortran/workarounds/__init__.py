"""Repairs for the bugs of flang 22. `test_flang_bugs.py` fails when flang no longer needs one."""
