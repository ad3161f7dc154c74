"""Saved runs: what they hold, their files, and carrying on from one."""
