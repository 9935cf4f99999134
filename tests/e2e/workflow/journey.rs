//! Whole plans, driven by `nexus next` alone.

use super::{PLAN, SHOP, task, three_tasks};
use crate::support::{Output, Repo, World, assert_has, path_with_nexus, run};

/// Runs a command as `next` printed it.
fn shell(repo: &Repo, command: &str) -> Output {
    run(repo.world.command("sh").current_dir(&repo.root).env("PATH", path_with_nexus()).args(["-c", command]))
}

/// Follows `next` until there is no plan, and returns each step with its task's number.
///
/// `act` plays the people and models: it may edit files, and may return a command to run in place of the step's.
fn follow(repo: &Repo, mut act: impl FnMut(&str, &serde_json::Value) -> Option<String>) -> Vec<String> {
    let mut steps = Vec::new();
    loop {
        let next = repo.next_step();
        let number = next["task"].as_str().map_or("", |id| id.rsplit('-').next().unwrap());
        let step = format!("{} {number}", next["step"].as_str().unwrap()).trim().to_owned();
        if step == "plan" {
            return steps;
        }
        let command =
            act(&step, &next).unwrap_or_else(|| next["command"].as_str().unwrap().replace("VERDICT", "APPROVED"));
        let output = shell(repo, &command);
        steps.push(step);
        assert!(output.code <= 1 && steps.len() < 60, "{steps:?}\n{command}\n{}{}", output.stdout, output.stderr);
    }
}

#[test]
fn three_tasks_reach_the_base_through_every_mishap_and_a_second_plan_follows() {
    let world = World::new();
    let repo = world.repo(SHOP);
    repo.publish();
    repo.ok("plan new rounding");
    let (mut has_edited_after_approval, mut second_clone) = (false, Vec::new());
    let steps = follow(&repo, |step, next| {
        match step {
            "fix-plan 1" => {
                let skeleton = repo.read(PLAN);
                let (start, end) = (skeleton.find("### Task 1").unwrap(), skeleton.find("## Execution").unwrap());
                repo.write(PLAN, format!("{}{}{}", &skeleton[..start], three_tasks(), &skeleton[end..]));
            }
            "implement 1" => {
                repo.replace("src/invoice.ts", "sum + tax(sum)", "Math.round(sum) + tax(sum)");
                repo.commit("[task-1] Round");
            }
            "fix-gates 1" => repo.add_line("src/invoice.ts", "export const rounded = true"),
            "done 1" if !std::mem::replace(&mut has_edited_after_approval, true) => {
                repo.add_line("src/invoice.ts", "export const sneaked = true");
                repo.commit("[task-1] One more thing");
                let refusal = repo.try_line("task done").exits(1);
                ["gate stale", "spec-reviewer's verdict APPROVED is stale: it was given before"]
                    .iter()
                    .for_each(|it| assert_has(&refusal, it));
            }
            "implement 2" => {
                repo.add_line("README.md", "Now with cents.");
                repo.implement(2);
            }
            "fix-scope 2" => {
                assert_has(&next["reasons"].to_string(), "README.md");
                return Some(
                    "git checkout main -- README.md && git commit -qm '[task-2] Leave the README alone'".into(),
                );
            }
            "checkpoint 3" if !repo.path("src/rates/tax.ts").exists() => {
                let upstream = repo.clone_of_remote("colleague");
                upstream.rename("src/tax.ts", "src/rates/tax.ts");
                upstream.replace("src/rates/tax.ts", "amount: number", "amount: number, country: string");
                upstream.replace("src/invoice.ts", "./tax", "./rates/tax");
                upstream.commit("Tax by country");
                upstream.git(&["push", "-q"]);
                return Some("git pull -q --no-rebase --no-edit".into());
            }
            "reconcile 3" if next["command"] == "nexus reconcile --accept" => {
                assert_has(&next["reasons"].to_string(), "now at src/rates/tax.ts:3");
                repo.replace(PLAN, " src/tax.ts", " src/rates/tax.ts");
                assert_has(&repo.read(PLAN), "In: `src/rates/tax.ts`");
            }
            "implement 3" => {
                repo.add_line("src/rates/tax.ts", "export const reduced = 0.05");
                repo.commit("[task-3] Add the reduced rate");
            }
            "finish-plan" => {
                repo.publish();
                second_clone = repo.clone_of_remote("second").statuses();
            }
            _ => {}
        }
        None
    });
    let expected = "fix-plan 1, choose 1, start 1, implement 1, run-gates 1, fix-gates 1, commit 1, review 1, done 1, \
        run-gates 1, review 1, done 1, finish 1, \
        checkpoint 2, implement 2, fix-scope 2, run-gates 2, review 2, done 2, finish 2, \
        checkpoint 3, reconcile 3, reconcile 3, checkpoint 3, implement 3, run-gates 3, review 3, done 3, finish 3, finish-plan";
    assert_eq!(steps.join(", "), expected);
    assert_eq!(second_clone, ["merged"; 3]);
    assert_eq!(repo.git(&["branch", "--format=%(refname:short)"]), "main");
    assert_eq!(repo.git(&["status", "--porcelain"]), "");

    repo.plan(&task(1, "Print cents", "none", "src/export.ts:3", "src/export.ts", "printed"));
    assert_eq!(repo.statuses(), ["todo"]);
    let steps = follow(&repo, |step, _| {
        (step == "implement 1")
            .then(|| "echo 'export const printed = 1' >> src/export.ts && git commit -qam '[task-1] Print'".into())
    });
    assert_eq!(
        steps.join(", "),
        "choose 1, start 1, implement 1, run-gates 1, review 1, done 1, finish 1, finish-plan"
    );
    assert_eq!(crate::support::column(&repo.json(&["plan", "list"])["plans"], "state"), ["archived"; 2]);
}

/// Every way of keeping the plan, under every policy, with an implementer who commits whatever is lying about.
#[test]
fn continuous_work_ends_with_the_plan_intact_however_git_holds_it() {
    for (keeping, policy) in
        ["committed", "untracked", "ignored"].into_iter().flat_map(|it| [(it, "isolated"), (it, "stacked")])
    {
        let world = World::new();
        let repo = super::planned(&world);
        match keeping {
            "committed" => repo.commit("Plan"),
            "ignored" => repo.write(".git/info/exclude", ".opencode/\n"),
            _ => {}
        }
        repo.ok(&format!("plan set --branches {policy} --mode continuous"));
        let mut statuses = Vec::new();
        let steps = follow(&repo, |step, _| {
            match step.split_once(' ') {
                Some(("implement", number)) => repo.implement(number.parse().unwrap()),
                None if step == "finish-plan" => statuses = repo.statuses(),
                _ => {}
            }
            None
        });
        let is_isolated = policy == "isolated";
        assert_eq!(
            steps.iter().filter(|step| *step == "merge-or-stack 2").count(),
            usize::from(is_isolated),
            "{keeping}: {steps:?}"
        );
        assert_eq!(steps.len(), 19 + usize::from(is_isolated), "{keeping} {policy}: {steps:?}");
        assert_eq!(statuses, [if is_isolated { "merged" } else { "done" }, "done", "done"], "{keeping} {policy}");
        let third = repo.git(&["show", "feature/task-3-reduced-rate:src/export.ts"]);
        assert_eq!(third.contains("cents"), !is_isolated);
        assert_eq!(repo.json(&["plan", "list"])["plans"][0]["total"], 3);
    }
}

#[test]
fn a_phased_plan_goes_the_same_way_and_its_files_change_together() {
    let world = World::new();
    let repo = world.repo(SHOP);
    repo.nexus(&["plan", "new", "Billing", "--phased", "--goal", "Bills add up"]).exits(0);
    let (phase, implementation) = ("plans/billing/phases/phase-1.md", "plans/billing/implementation/phase-1-impl.md");
    repo.try_line("plan lint").exits(1);
    repo.replace(phase, "TITLE", "Round lines");
    repo.replace(phase, "### Includes\n", "### Includes\n- `src/invoice.ts`\n");
    repo.replace(phase, "## Acceptance Criteria\n", "## Acceptance Criteria\n- [ ] Lines are rounded\n");
    repo.replace(implementation, "## Testing Plan\n", "## Testing Plan\n```sh\ngrep rounded src/invoice.ts\n```\n");
    repo.replace(
        implementation,
        "### Code Anchors Used\n",
        "### Code Anchors Used\n| File | Why |\n|---|---|\n| `src/invoice.ts#total` | sums |\n\n",
    );
    repo.ok("plan lint");
    assert_eq!(repo.json(&["drift"])["anchors"][0]["now"]["line"], 3);
    repo.commit("Plan");
    let steps = follow(&repo, |step, _| {
        if step == "implement 1" {
            assert_has(&repo.read(phase), "status: in_progress");
            assert_has(
                &repo.read("plans/billing/todo.md"),
                "## Active Phase: 1 - Round lines\n\n### Pending\n- [ ] Lines are rounded",
            );
            repo.add_line("src/invoice.ts", "export const rounded = true");
            repo.commit("[phase-1] Round");
        }
        None
    });
    assert_eq!(
        steps.join(", "),
        "choose 1, start 1, implement 1, run-gates 1, spec-review 1, code-review 1, done 1, finish 1, finish-plan"
    );
    ["status: completed", "(phases/phase-1.md) | completed |", "- Phase 1: completed"]
        .iter()
        .for_each(|it| assert_has(&repo.read("plans/billing/plan.md"), it));
    ["status: completed", "- [x] Lines are rounded"].iter().for_each(|it| assert_has(&repo.read(phase), it));
    assert_has(&repo.read("plans/billing/todo.md"), "- [x] Lines are rounded");
    assert_eq!(repo.git(&["status", "--porcelain"]), "");
}
