//! Tells a further gate in an entry from a command that its prose only mentions. In doubt, it is not run.

/// What comes after a command, or after the list of them that it starts.
#[derive(PartialEq)]
pub(super) enum Sequel {
    Nothing,
    /// As in `passes`, `– expected: 2 passing` or `(lint)`.
    Result,
    Prose,
}

pub(super) fn sequel(after: &str) -> Sequel {
    let list = pattern!(r"^(?:(?:[ ,;+]|and|then|or)*`[^`]*`){0,8}").find(after).map_or(0, |it| it.end());
    let result = pattern!(
        r"(?i-u)^(?:[\s(:,|*=>-]|(?u:[–—→]))*(?:expect|(?:(?:also|still|both|all|should|must|tests) )*(?:pass(?:es)?|succeeds?|exits?(?: with)?(?: code)? [0-9]+|(?:is |are |be )?(?:clean|green)|[0-9]+ passing|no errors) *(?:$|[\n.,;)|]|and\b|with\b|too\b))"
    );
    let bracketed = pattern!(r"^ \(([A-Za-z0-9 -]{1,20})\)").captures(&after[list..]);
    match &after[list..] {
        rest if pattern!(r"^[\s.*|]*$").is_match(rest) => Sequel::Nothing,
        rest if result.is_match(rest) || bracketed.is_some_and(|it| names_a_check(&it[1])) => Sequel::Result,
        _ => Sequel::Prose,
    }
}

fn names_a_check(label: &str) -> bool {
    pattern!(r"(?i-u)^(?:(?:unit|integration|e2e|lint|build|format|types?|typecheck|tests?|checks?)[ -]?)+$")
        .is_match(label)
}

/// Whether the words before a command tell what to do in some other case, or what not to do.
pub(super) fn is_advice(before: &str) -> bool {
    pattern!(
        r"(?i-u)\b(?:(?:on|upon|in case of) (?:a )?(?:failure|error)|if (?:[a-z]+ ){1,3}fails?|otherwise|(?:not|never|don(?u:['’])t)[*_]* run)\b|\bto (?:update|fix|undo|revert|reset|regenerate|roll back|clean up)\b(?u:[^.;])*(?:run|[:,])[ *]*$"
    )
    .is_match(before)
}

/// Whether the words after a command say that it is for another time.
pub(super) fn is_put_off(after: &str) -> bool {
    pattern!(
        r"(?i-u)^[ (]+(?:(?:is|are|comes?|only) )*(?:not (?:needed|required|run|part)|left (?:for|to)|later|afterwards|on failure|if (?:[a-z]+ ){1,3}fails?|to (?:undo|revert|roll back)|once it is)\b"
    )
    .is_match(after)
}

/// With no result after it, such a command is the next step of the work.
pub(super) fn is_an_action(command: &str) -> bool {
    pattern!(
        r"(?-u)^git (?:push|pull|add|commit|checkout|switch|restore|reset|revert|clean|stash|merge|rebase|tag)\b|[ :](?:deploy|publish|release)\b"
    )
    .is_match(command)
}

/// The end of `words` that leads up to a further gate. They are all that stands since the gate before it.
pub(super) fn connector<'w>(words: &'w str, sequel: &Sequel) -> Option<&'w str> {
    let lead = pattern!(r"(?i-u)(?:[,;.|]|\b(?:and|then))(?: *\b(?:and|then|also|run)\b)*(?: *([a-z0-9]+):)? *$")
        .captures(words)?;
    let (label, lead) = (lead.get(1), lead.get(0)?);
    let prose = &words[..lead.start()];
    let is_aside = words.matches('(').count() > words.matches(')').count()
        || is_advice(words)
        || label.is_some_and(|it| !names_a_check(it.as_str()))
        || pattern!(r"(?i-u)\b(?:if|unless|when|once|not|never|like|as|e\.g)\b")
            .is_match(words.rsplit([';', '|']).next().unwrap_or_default());
    let is_plain = match sequel {
        Sequel::Prose => false,
        _ if prose.is_empty() => words != "|",
        Sequel::Result => !pattern!(r"(?i-u)^, *run").is_match(lead.as_str()),
        // `passes, then run` tells of the next step, and a table's next cell may hold anything.
        Sequel::Nothing => {
            pattern!(r"(?i-u)^(?:[ (:-]|(?u:[–—→]))*(?:expected: )?(?:passes|succeeds|exits? 0|[0-9]+ passing)[ )]*$")
                .is_match(prose)
                && !pattern!(r"(?i-u)run|then|\|").is_match(lead.as_str())
        }
    };
    (is_plain && !is_aside).then_some(lead.as_str())
}
