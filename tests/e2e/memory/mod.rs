//! Lessons, concepts, notes, context and instructions.

mod concepts;
mod context;
mod instructions;
mod lesson_files;
mod lesson_merges;
mod lessons;
mod recall;

use crate::support::{Repo, column};

const LESSONS: &str = ".opencode/knowledge/LESSONS.md";
const LESSONS_FOLDER: &str = ".opencode/knowledge/lessons";
const ATTRIBUTES: &str = ".opencode/knowledge/.gitattributes";
const UNION_RULE: &str = "/LESSONS.md merge=union\n";

/// As an earlier release wrote it, with ids repeated in comments and code at varying indentation.
const STORED_LESSONS: &str = include_str!("fixtures/LESSONS.md");

/// `page` imports `export`, which imports `invoice`. Nothing imports `mail`.
const SHOP: &str = "
--- src/billing/invoice.ts
export function total(lines: number[]) {
  return lines.reduce((sum, line) => sum + line, 0)
}
export const currency = 'EUR'
--- src/export.ts
import { total } from './billing/invoice'
export const csv = (lines: number[]) => `${total(lines)}`
--- src/page.ts
import { csv } from './export'
export const page = csv([1])
--- src/mail.ts
export const send = () => 'sent'
";

impl Repo<'_> {
    /// Adds a lesson and returns its id.
    #[track_caller]
    fn learn(&self, text: &str, options: &[&str]) -> String {
        self.json(&[&["lessons", "add", text], options].concat())["id"].as_str().unwrap().into()
    }

    /// The path of the file that holds a lesson.
    #[track_caller]
    fn lesson_file(&self, id: &str) -> String {
        self.json(&["lessons", "show", id])["file"].as_str().unwrap().into()
    }

    /// One field of each lesson that a `lessons` command gives.
    #[track_caller]
    fn lessons(&self, arguments: &[&str], field: &str) -> Vec<String> {
        column(&self.json(&[&["lessons"], arguments].concat())["lessons"], field)
    }
}
