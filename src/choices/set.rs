//! The settings from one source, or from several sources merged.

use std::collections::BTreeMap;

use crate::base::{
    DeviceCompiler, Error, Result,
    setting::{Chosen, Key, PathBase, Setting, Source, Wishes},
};

pub type Choice = Chosen<Setting>;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Choices(BTreeMap<Key, Choice>);

/// The keys that need a mode (see [`Key::needs`]). If two in one source need different modes, the earlier key wins.
const KEYS_THAT_NEED_A_MODE: [Key; 7] = [
    Key::HostCompiler,
    Key::Clang,
    Key::NcclSource,
    Key::NcclPath,
    Key::NcclSha256,
    Key::NcclFuncs,
    Key::TensorrtPath,
];

impl Choices {
    /// Parses `text` and stores it. An error names `source`.
    pub fn parse(&mut self, key: Key, text: &str, source: Source, base: &PathBase) -> Result<()> {
        let setting =
            Setting::parse(key, text, base).map_err(|problem| Error::from(problem).at(&source))?;
        self.insert(setting, source);
        Ok(())
    }

    pub fn insert(&mut self, setting: Setting, source: Source) {
        self.0.insert(
            setting.key(),
            Chosen {
                value: setting,
                source,
            },
        );
    }

    pub fn get(&self, key: Key) -> Option<&Choice> {
        self.0.get(&key)
    }

    pub fn setting(&self, key: Key) -> Option<&Setting> {
        self.get(key).map(|choice| &choice.value)
    }

    pub fn contains(&self, setting: &Setting) -> bool {
        self.setting(setting.key()) == Some(setting)
    }

    /// Whether `key` has a value other than `auto`.
    pub fn decides(&self, key: Key) -> bool {
        self.setting(key).is_some_and(|setting| !setting.is_auto())
    }

    pub fn remove(&mut self, key: Key) {
        self.0.remove(&key);
    }

    pub fn retain(&mut self, mut keep: impl FnMut(Key, &Choice) -> bool) {
        self.0.retain(|key, choice| keep(*key, choice));
    }

    pub fn iter(&self) -> impl Iterator<Item = (Key, &Choice)> {
        self.0.iter().map(|(key, choice)| (*key, choice))
    }

    pub fn settings(&self) -> Vec<Setting> {
        self.0.values().map(|choice| choice.value.clone()).collect()
    }

    /// These choices, with those of `stronger` in their place. An `auto` in `stronger` removes a choice.
    pub fn overridden_by(mut self, stronger: &Self) -> Self {
        self.0.extend(stronger.0.clone());
        self.retain(|_, choice| !choice.value.is_auto());
        self
    }

    /// Adds the modes that these choices imply: `clang = "…"` implies `compiler = "clang"`.
    /// `weaker` holds the choices that these will override.
    pub fn with_implied_modes(mut self, weaker: &Self) -> Self {
        for key in KEYS_THAT_NEED_A_MODE {
            let (Some(choice), Some(mode)) = (self.get(key), key.needs()) else {
                continue;
            };
            if choice.value.is_auto() || self.decides(mode.key()) {
                continue;
            }
            // nvcc is the default, so it only has to be stated if something else asks for clang.
            let clang_is_wanted = self.decides(Key::Clang)
                || weaker.contains(&Setting::Compiler(DeviceCompiler::Clang));
            if key != Key::HostCompiler || clang_is_wanted {
                self.insert(mode, choice.source.clone());
            }
        }
        self
    }

    /// Refuses flags that contradict each other, such as `--clang X --compiler nvcc`.
    pub fn check_flags_agree(&self) -> Result<()> {
        // Scripts may pass both compilers. nvcc is then used, and `Layers::findings` warns about the other.
        let mut flags = self.clone();
        if self.decides(Key::HostCompiler) && !self.decides(Key::Compiler) {
            flags.remove(Key::Clang);
        }
        let flags = flags.with_implied_modes(&Self::default());
        for key in KEYS_THAT_NEED_A_MODE
            .into_iter()
            .filter(|key| flags.decides(*key))
        {
            let Some(needed) = key.needs() else { continue };
            let mode = needed.key();
            if let Some(given) = flags
                .setting(mode)
                .filter(|given| !given.is_auto() && **given != needed)
            {
                let message = format!(
                    "--{key} is for --{mode} {needed}, and has no effect with --{mode} {given}"
                );
                return Err(Error::usage(
                    message,
                    format!("leave out --{key}, or choose --{mode} {needed}"),
                ));
            }
        }
        Ok(())
    }

    pub fn wishes(&self) -> Wishes {
        let mut wishes = Wishes::default();
        for choice in self.0.values() {
            wishes.set(choice.value.clone(), choice.source.clone());
        }
        wishes
    }
}
