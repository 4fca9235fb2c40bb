"""A shell script as a program. Bazel 8 has no such rule built in."""

def _script_impl(ctx):
    program = ctx.actions.declare_file(ctx.label.name)
    ctx.actions.expand_template(template = ctx.file.src, output = program, is_executable = True)
    return DefaultInfo(executable = program)

script = rule(_script_impl, attrs = {"src": attr.label(allow_single_file = True)}, executable = True)
