//! Tests the import graph of Go projects.

use crate::project::{check_commands, check_impacts, check_links, check_problems};

#[test]
fn a_name_leads_to_the_file_that_declares_it() {
    let project = r#"
--- go.mod
module example.com/m
--- go-util/a.go
package helpers
func A() { b() }
--- go-util/b.go
package helpers
func b() {}
--- go-util/c.go
package helpers
func C() { b := 1; _ = T{A: b} }
type T struct{ A int }
--- go-util/a_test.go
package helpers
func Fake() {}
--- main.go
package main
import (
	"example.com/m/go-util"
	"other.com/m/go-util/x"
)
// helpers.C()
func main() { helpers.A(); x.C("helpers.C") }"#;
    check_links(project, &["go-util/a.go -> go-util/b.go", "main.go -> go-util/a.go"]);
}

#[test]
fn workspaces_and_replacements_join_modules() {
    let project = r#"
--- go.work
go 1.22
use (
	./app
	./lib
)
--- app/go.mod
module example.com/app
replace example.com/fork v1.0.0 => ../third/fork
--- app/main.go
package main
import ("example.com/lib/v2"; . "example.com/fork"; _ "example.com/app/driver"; "example.com/apart")
func main() { lib.L(); F(); apart.P() }
--- app/driver/a.go
package driver
--- app/driver/a_test.go
package driver
--- lib/go.mod
module example.com/lib/v2
--- lib/l.go
package lib
func L() {}
--- third/fork/f.go
package fork
func F() {}
--- apart/go.mod
module example.com/apart
--- apart/p.go
package apart
func P() {}"#;
    check_links(
        project,
        &[
            "app/main.go -> app/driver/a.go",
            "app/main.go -> lib/l.go",
            "app/main.go -> third/fork/f.go",
            "app/main.go ~> apart/p.go",
        ],
    );
}

#[test]
fn twins_are_all_used_except_by_a_file_for_another_system() {
    let project = "
--- p/open_linux.go
package p
func open() {}
--- p/open_windows.go
package p
func open() {}
--- p/any.go
package p
func Any() { open() }
--- p/only_linux.go
package p
func only() { open() }
--- p/gen.go
//go:build ignore
package main
func open() {}";
    check_links(
        project,
        &["p/any.go -> p/open_linux.go", "p/any.go -> p/open_windows.go", "p/only_linux.go -> p/open_linux.go"],
    );
}

#[test]
fn a_method_reaches_the_users_of_its_type() {
    let project = r#"
--- go.mod
module m
--- store/store.go
package store
type Store[T any] struct{}
func Other() {}
--- store/save.go
package store
func (s *Store[T]) Save() {}
--- app/app.go
package app
import "m/store"
func Run(s *store.Store[int]) { s.Save() }
--- app/app_test.go
package app
func TestRun(t *testing.T) { Run(nil) }
--- app/bystander.go
package app
import "m/store"
func Idle() { store.Other() }"#;
    check_impacts(
        project,
        "store/save.go#Store.Save",
        &["1 store/store.go > app/app.go:3", "1 store/store.go:2", "2 store/store.go > app/app.go > app/app_test.go:2"],
    );
    check_commands(project, "store/save.go", &["go test ./app"]);
}

#[test]
fn embedded_files_and_missing_names() {
    let project = r#"
--- go.mod
module m
--- web/page.html
--- web/web.go
package web
import ("m/gone"; "m/lib")
//go:embed *.html
var pages string
func F() { gone.X(); lib.Y() }
--- lib/lib.go
package lib"#;
    check_links(project, &["web/web.go -> ?m/gone", "web/web.go -> ?m/lib.Y", "web/web.go -> web/page.html (loads)"]);
    check_problems(project, &["web/web.go:2 m/gone", "web/web.go:5 m/lib.Y"]);
}

#[test]
fn a_key_is_a_constant_unless_it_is_a_field() {
    let project = r#"
--- kinds.go
package p
const B = 1
const Name = "n"
type Table map[int]string
type Config struct{ Name string; Table Table }
--- named.go
package p
var named = Table{B: "b"}
--- nested.go
package p
var nested = map[string]map[int]string{"a": {B: "b"}}
--- fields.go
package p
var config = Config{Name: "n", Table: nil}"#;
    check_impacts(project, "kinds.go#B", &["1 named.go:2", "1 nested.go:2"]);
    check_impacts(project, "kinds.go#Name", &[]);
}

#[test]
fn a_command_sets_the_tags_of_its_tests() {
    let project = "
--- go.mod
module m
--- p/p.go
package p
func F() {}
--- p/db_test.go
//go:build (linux || darwin) && integration && !(short || quick) && go1.22

package p
func TestDb() { F() }
--- p/unit_test.go
//go:build !integration

package p
func TestUnit() { F() }";
    check_commands(project, "p/p.go", &["go test -tags integration ./p", "go test ./p"]);
}

#[test]
fn a_required_module_below_its_own_path_is_not_a_missing_package() {
    let project = "--- go.mod\nmodule x.io/m\nrequire x.io/m/v2 v2.0.0\n--- a.go\npackage m\nimport \"x.io/m/v2/sub\"";
    check_problems(project, &[]);
}
