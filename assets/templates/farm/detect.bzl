"""Runs `cudaconf detect` on a worker. `bazel run` prints the answer."""

# The worker's folder and home differ from one action to the next, so they are kept out of the answer.
_SCRIPT = """
here=$PWD answer=$1 loader=$2 program=$3
shift 3
export PATH="${PATH:+$PATH:}$BUILD_PATH"
unset HOME
cd /
if [ -n "$loader" ]; then
    exec "$here/$loader" --library-path "$here/${program%/*}" "$here/$program" "$@" > "$here/$answer"
fi
exec "$here/$program" "$@" > "$here/$answer"
"""

def _detect(ctx):
    answer = ctx.actions.declare_file("machine.json")

    # The image's own PATH comes first, since it may be all that leads to the toolkit.
    env = dict(ctx.configuration.default_shell_env, ASKED_AT = ctx.attr.asked_at)
    env["BUILD_PATH"] = env.pop("PATH", "/bin:/usr/bin")
    loader = ctx.file.loader.path if ctx.file.loader else ""
    ctx.actions.run(
        executable = "/bin/sh",
        arguments = ["-c", _SCRIPT, "sh", answer.path, loader, ctx.file.program.path, "detect", "--json"] + ctx.attr.flags,
        inputs = ctx.files.program + ctx.files.loader + ctx.files.libraries,
        outputs = [answer],
        env = env,
        execution_requirements = {"no-cache": "", "no-local": ""},
        mnemonic = "CudaconfDetect",
        progress_message = "Looking for CUDA on a worker",
    )
    printer = ctx.actions.declare_file("print")
    ctx.actions.write(printer, "#!/bin/sh\nexec cat %s\n" % answer.short_path, is_executable = True)
    return DefaultInfo(executable = printer, runfiles = ctx.runfiles([answer]))

detect = rule(
    implementation = _detect,
    attrs = {
        "asked_at": attr.string(doc = "Makes each question new, since an image can change and keep its name."),
        "flags": attr.string_list(),
        "libraries": attr.label_list(allow_files = True),
        "loader": attr.label(allow_single_file = True),
        "program": attr.label(allow_single_file = True),
    },
    executable = True,
)
