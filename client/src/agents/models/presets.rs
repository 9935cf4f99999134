//! Ready-made choices of a model for each tier.

use clap::ValueEnum;
use serde::Serialize;

use crate::agents::hosts::Host;
use crate::agents::roles::Role;

#[derive(Clone, Copy, PartialEq, ValueEnum, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Tier {
    Reasoning,
    Coding,
    Execution,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Preset {
    /// The host's own model for every role
    Host,
    /// Claude Opus reasons, Codex codes, Claude Sonnet does the rest
    Recommended,
    /// Claude Opus reasons, Claude Sonnet does the rest
    Claude,
    /// o3 reasons, Codex codes, GPT-4.1 does the rest
    Openai,
    /// Gemini Pro reasons and codes, Gemini Flash does the rest
    Google,
    /// Claude Sonnet for every role
    Budget,
    /// MiniMax leads, DeepSeek Pro reasons, DeepSeek Flash does the rest
    OpencodeGo,
}

const OPUS: &str = "anthropic/claude-opus-4-6";
const SONNET: &str = "anthropic/claude-sonnet-4-6";
const CODEX: &str = "openai/gpt-5.3-codex";
const GEMINI_PRO: &str = "google/gemini-2.5-pro";
const DEEPSEEK_FLASH: &str = "opencode-go/deepseek-v4-flash";

impl Preset {
    /// Returns the preset's `PROVIDER/MODEL` and reasoning effort for a role, or `None` for the host's own model.
    pub(super) fn choice(self, role: &Role) -> Option<(&'static str, Option<&'static str>)> {
        let by_tier = match self {
            Self::Host => return None,
            Self::Recommended => [OPUS, CODEX, SONNET],
            Self::Claude => [OPUS, SONNET, SONNET],
            Self::Openai => ["openai/o3", CODEX, "openai/gpt-4.1"],
            Self::Google => [GEMINI_PRO, GEMINI_PRO, "google/gemini-2.5-flash"],
            Self::Budget => [SONNET; 3],
            Self::OpencodeGo if role.name == "orchestrator" => return Some(("opencode-go/minimax-m3", None)),
            Self::OpencodeGo => ["opencode-go/deepseek-v4-pro", DEEPSEEK_FLASH, DEEPSEEK_FLASH],
        };
        Some((by_tier[role.tier as usize], (self == Self::OpencodeGo).then_some("max")))
    }
}

/// A preset's model as `host` spells it, unless that host cannot reach its provider.
pub(super) fn spelling(host: Host, model: &str) -> Option<&str> {
    match host {
        Host::Opencode => Some(model),
        Host::Claude => model.strip_prefix("anthropic/"),
        Host::Codex => model.strip_prefix("openai/"),
        Host::Gemini => model.strip_prefix("google/"),
        _ => None,
    }
}
