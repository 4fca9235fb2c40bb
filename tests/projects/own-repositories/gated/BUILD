filegroup(
    name = "never",
    target_compatible_with = [":unmet"],
)

constraint_setting(
    name = "setting",
    tags = ["manual"],
)

constraint_value(
    name = "unmet",
    constraint_setting = ":setting",
    tags = ["manual"],
)
