//! The one question that is asked outside a workspace.

use super::{
    form::{Field, Form},
    item::{Action, MenuItem, Question},
    state::State,
};

pub fn question(state: &State) -> Question {
    let here = state.short(&state.session.host.current_dir);
    Question::new(
        "There is no Bazel workspace here",
        "cudaconf gets a Bazel project building with CUDA. It works in a folder with a MODULE.bazel or a WORKSPACE \
         file, or in any folder below one.",
        vec![
            demo_item(),
            MenuItem::new(
                "Open a workspace...",
                Action::Ask(Form::of(Field::Workspace)),
            )
            .note("a project in another folder")
            .detail("Looked", format!("in {here}, and in every folder above it")),
            MenuItem::new("Leave", Action::Quit)
                .detail("Tip", "`touch MODULE.bazel` makes this folder a workspace"),
        ],
    )
}

pub fn demo_item() -> MenuItem {
    MenuItem::new("Try the demo", Action::Demo)
        .note("a sample machine and project")
        .detail(
            "Shows",
            "the whole wizard, on a made-up machine with four toolkits, one of them broken",
        )
        .detail(
            "Touches",
            "nothing of yours: its workspace is a scratch folder, which goes when you leave",
        )
}
