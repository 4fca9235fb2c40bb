//! The settings that a user can choose. Text from a flag, a variable, a file or the wizard is parsed
//! here, once, and travels on as a typed [`Setting`].

mod arch_list;
mod component_list;
mod install_wish;
mod link_wish;
mod source;
mod table;
mod value;
mod value_types;

pub use arch_list::{ArchList, ArchWish};
pub use component_list::ComponentList;
pub use install_wish::{InstallWish, Locator, Requirement};
pub use link_wish::LinkWish;
pub use source::{Chosen, Source};
pub use table::{AUTO, Group, Key, Setting, Wishes};
pub use value::{Kind, PathBase, Problem};
pub use value_types::{
    FilePath, Names, PathList, Program, ProjectKind, SourceLocation, Words, parse_switch,
};
