//! The planner on its own, with the sample machine of `--demo` as its inventory.
