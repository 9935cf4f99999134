//! Tests the import graph of the languages that have no test file of their own.

use crate::project::{build, check_commands, check_impacts, check_links};

#[test]
fn csharp_sees_outer_opened_and_global_namespaces() {
    let project = "
--- App/Usings.cs
global using Lib.Global;
--- App/A.cs
using Lib.Opened;
using Renamed = Lib.Closed.Aliased;
namespace App.Inner;
class A { Outer o; Shown s; Hidden h; Everywhere e; Renamed r; }
--- App/Outer.cs
namespace App { class Outer {} }
--- Lib/Shown.cs
namespace Lib { namespace Opened { public class Shown {} } }
--- Lib/Hidden.cs
namespace Lib.Closed; public class Hidden {}
--- Lib/Aliased.cs
namespace Lib.Closed; public class Aliased {}
--- Lib/Everywhere.cs
namespace Lib.Global; public class Everywhere {}
--- App.Tests/ATests.cs
namespace App.Inner; class ATests { [Fact] void T() { new A(); } }";
    check_links(
        project,
        &[
            "App.Tests/ATests.cs ~> App/A.cs",
            "App/A.cs -> Lib/Aliased.cs",
            "App/A.cs ~> App/Outer.cs",
            "App/A.cs ~> Lib/Everywhere.cs",
            "App/A.cs ~> Lib/Shown.cs",
        ],
    );
    check_commands(project, "App/A.cs", &["App.Tests/ATests.cs"]);
}

#[test]
fn kotlin_shares_its_names_with_java() {
    let project = "
--- a/A.kt
package a

import b.J as Java
import c.*

fun run(helper: Int) = Java(top(), helper)
--- a/Helper.kt
package a

fun helper() = 1
--- b/J.java
package b; public class J { c.K k; }
--- c/K.kt
package c

class K

fun top() = 1";
    check_links(project, &["a/A.kt -> b/J.java", "a/A.kt ~> c/K.kt", "b/J.java -> c/K.kt"]);
}

#[test]
fn ruby_follows_requires_and_lexical_constants() {
    let project = r#"
--- lib/shop.rb
require "json"
require "shop/cart"
module Shop; end
--- lib/shop/cart.rb
require_relative "money"
module Shop
  class Cart
    def total = Tax.new
  end
end
--- lib/shop/money.rb
--- lib/shop/tax.rb
module Shop; class Tax; end; end
--- lib/other/tax.rb
module Other; class Tax; end; end
--- spec/cart_spec.rb
describe Shop::Cart"#;
    check_links(
        project,
        &[
            "lib/shop.rb ~> lib/shop/cart.rb",
            "lib/shop/cart.rb -> lib/shop/money.rb",
            "lib/shop/cart.rb ~> lib/shop/tax.rb",
            "spec/cart_spec.rb ~> lib/shop/cart.rb",
        ],
    );
    check_commands(project, "lib/shop/tax.rb", &["spec/cart_spec.rb"]);
}

#[test]
fn php_follows_use_and_the_autoloader() {
    let project = r#"
--- composer.json
{"autoload": {"psr-4": {"App\\": "src/"}}}
--- src/A.php
<?php
namespace App;
use App\Model\{User, Post as Entry};
require __DIR__ . '/boot.php';
class A extends Base { function f(User $Other) { return new \Exception(Entry::Other); } }
--- src/boot.php
--- src/Base.php
<?php namespace App; class Base {}
--- src/Other.php
<?php namespace App; class Other {}
--- src/Exception.php
<?php namespace App; class Exception {}
--- src/Model/Post.php
<?php namespace App\Model; class Post {}
--- src/Model/User.php
<?php namespace App\Model; class User {}
--- src/Old/User.php
<?php namespace App\Model; class User {}"#;
    check_links(
        project,
        &[
            "src/A.php -> src/Model/Post.php",
            "src/A.php -> src/Model/User.php",
            "src/A.php -> src/boot.php",
            "src/A.php ~> src/Base.php",
        ],
    );
}

#[test]
fn swift_sees_its_module_and_those_it_imports() {
    let project = "
--- Sources/Core/Cart.swift
public struct Cart {}
--- Sources/Core/Total.swift
extension Cart { func total() {} }
--- Sources/Apart/Cart.swift
struct Cart {}
--- Tests/CoreTests/CartTests.swift
@testable import Core
final class CartTests: XCTestCase { func testIt() { Cart().total() } }";
    check_links(
        project,
        &[
            "Sources/Core/Total.swift ~> Sources/Core/Cart.swift",
            "Tests/CoreTests/CartTests.swift ~> Sources/Core/Cart.swift",
        ],
    );
    check_commands(project, "Sources/Core/Total.swift", &["Tests/CoreTests/CartTests.swift"]);
}

#[test]
fn a_c_file_reaches_those_that_include_its_header() {
    let project = r#"
--- include/lib/list.h
--- src/stdio.h
--- src/local.h
--- src/list.c
#include <lib/list.h>
#include <stdio.h>
#include "local.h"
// #include "stdio.h"
--- app/main.cpp
#include "lib/list.h""#;
    check_links(
        project,
        &["app/main.cpp ~> include/lib/list.h", "src/list.c -> src/local.h", "src/list.c ~> include/lib/list.h"],
    );
    check_impacts(project, "src/list.c", &["1 include/lib/list.h > app/main.cpp:1", "1 include/lib/list.h:0"]);
}

#[test]
fn shell_and_stylesheets_include_by_path() {
    let project = r#"
--- bin/run.sh
source "$(dirname "$0")/lib.sh"
. ./env.sh
echo source other.sh
source /etc/other.sh
--- bin/lib.sh
--- bin/env.sh
--- bin/other.sh
--- main.scss
@use "sass:math";
@use "parts/colors" as c;
@forward "grid";
@import url("base.css");
/* @import "math"; */
--- _math.scss
--- base.css
--- parts/_colors.scss
--- grid/_index.scss"#;
    check_links(
        project,
        &[
            "bin/run.sh -> bin/env.sh",
            "bin/run.sh ~> bin/lib.sh",
            "main.scss -> base.css",
            "main.scss -> grid/_index.scss",
            "main.scss -> parts/_colors.scss",
        ],
    );
}

#[test]
fn an_import_in_a_comment_or_a_string_is_none() {
    for (extension, target, start, import, comment, string) in [
        (
            "kt",
            "package b\nclass B\n",
            "package a\n",
            "import b.B\nval b = B()",
            "/*\n@\n*/",
            "val s = \"\"\"\n@\n\"\"\"",
        ),
        ("cs", "namespace N; class B {}", "", "using N; class A { B b; }", "// @", "class S { string s = \"@\"; }"),
        ("php", "<?php", "<?php\n", "require __DIR__ . '/b.php';", "# @", "echo \"@\";"),
        ("rb", "", "", "require_relative 'b'", "# @", "puts \"@\""),
        ("swift", "struct B {}", "", "let b = B()", "// @", "let s = \"@\""),
        ("h", "", "", "#include \"b.h\"", "/*\n@\n*/", "auto s = R\"(\n@\n)\";"),
        ("sh", "", "", "source ./b.sh", "# @", "cat <<END\n@\nEND"),
        ("css", "", "", "@import './b.css';", "/* @ */", "a { content: \"@\" }"),
    ] {
        let is_linked = |text: &str| {
            let graph =
                build(&format!("--- Sources/M/b.{extension}\n{target}\n--- Sources/M/a.{extension}\n{start}{text}\n"));
            graph.importers(graph.find(&format!("Sources/M/b.{extension}")).unwrap()).count() > 0
        };
        let found = ["@", comment, string].map(|place| is_linked(&place.replacen('@', import, 1)));
        assert_eq!(found, [true, false, false], "{extension}");
    }
}
