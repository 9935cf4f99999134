//! Lessons, concepts, notes, context and instructions.

mod concepts;
mod context;
mod instructions;
mod lessons;
mod recall;

use crate::support::{Repo, column};

const LESSONS: &str = ".opencode/knowledge/LESSONS.md";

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

    /// One field of each lesson that a `lessons` command gives.
    #[track_caller]
    fn lessons(&self, arguments: &[&str], field: &str) -> Vec<String> {
        column(&self.json(&[&["lessons"], arguments].concat())["lessons"], field)
    }
}
