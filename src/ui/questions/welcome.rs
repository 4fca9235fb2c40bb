//! The one question outside a workspace.

use super::{Action, Field, Form, Offer, Situation, Topic, topics::STEP};

pub static TOPIC: Topic = Topic {
    title: "Workspace",
    prompt: "There is no Bazel workspace here",
    lesson: "cudaconf gets a Bazel project building with CUDA. It works in a folder with a MODULE.bazel or a WORKSPACE \
             file, or in any folder below one.",
    offers,
    ..STEP
};

fn offers(situation: &Situation) -> Vec<Offer> {
    let here = situation.now.short(&situation.now.session.host.current_dir);
    vec![
        demo(),
        Offer::new("Open a workspace...", Action::Ask(Form::of(Field::Workspace)))
            .note("a project in another folder")
            .detail("Looked", format!("in {here}, and in every folder above it")),
        Offer::new("Leave", Action::Quit).detail("Tip", "`touch MODULE.bazel` makes this folder a workspace"),
    ]
}

pub fn demo() -> Offer {
    Offer::new("Try the demo", Action::Demo)
        .note("a sample machine and project")
        .detail("Shows", "the whole wizard, on a made-up machine with four toolkits, one of them broken")
        .detail("Touches", "nothing of yours: its workspace is a scratch folder, which goes when you leave")
}
