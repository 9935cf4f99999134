//! Tests that imports which only look broken are not reported.

use crate::check_diff;

#[test]
fn a_module_may_declare_its_exports_under_its_own_name() {
    let before = r#"
--- tsconfig.json
{"compilerOptions": {"paths": {"@x/fit": ["./typings/fit.d.ts"]}}}
--- typings/size.d.ts
export interface Size {}
--- typings/fit.d.ts
import { Size } from './size'
declare module '@x/fit' { export class Fit { size: Size } }
"#;
    check_diff(before, "--- use.ts\nimport type { Fit } from '@x/fit'\nexport let fit: Fit", &[]);
}

#[test]
fn a_dependency_that_only_a_type_checker_imports_may_go() {
    let before = "
--- pyproject.toml
[project]
name = \"shop\"
dependencies = [\"stubs\", \"money\"]
--- shop.py
from typing import TYPE_CHECKING
import money

if TYPE_CHECKING:
    import stubs
";
    check_diff(before, "--- pyproject.toml\n[project]\nname = \"shop\"", &["shop.py:2 money import"]);
}
