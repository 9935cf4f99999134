//! Tests the import graph of Python projects.

use crate::project::{check_commands, check_impacts, check_links, check_problems};

#[test]
fn text_and_outside_packages_make_no_edge() {
    let project = r#"
--- pkg/__init__.py
--- pkg/json.py
--- pkg/requests.py
--- pkg/late.py
--- pkg/app.py
import json, requests
# import pkg.json
HELP = """
import pkg.requests
"""
def run():
    from pkg import late"#;
    check_links(project, &["pkg/app.py -> pkg/late.py"]);
}

#[test]
fn a_package_shadows_a_module_and_a_script_sees_its_neighbours() {
    let project = "
--- tools/run.py
import billing, queue
--- tools/queue.py
--- tools/billing.py
--- tools/billing/__init__.py";
    check_links(project, &["tools/run.py -> tools/billing/__init__.py", "tools/run.py -> tools/queue.py"]);
}

#[test]
fn relative_imports_find_submodules_and_names() {
    let project = "
--- a/__init__.py
VERSION = 1
--- a/b/__init__.py
--- a/b/c.py
from . import d
from .. import VERSION
from ..e import thing
from .gone import x
--- a/b/d.py
--- a/e.py
thing = 1";
    check_links(
        project,
        &["a/b/c.py -> ?.gone.x", "a/b/c.py -> a/__init__.py", "a/b/c.py -> a/b/d.py", "a/b/c.py -> a/e.py"],
    );
    check_problems(project, &["a/b/c.py:4 .gone.x"]);
}

#[test]
fn source_roots_come_from_the_settings_and_namespaces_span_projects() {
    let project = r#"
--- api/pyproject.toml
[project]
dependencies = ["acme-core>=1"]
[tool.setuptools.packages.find]
where = ["code"]
--- api/code/acme/api/views.py
from acme.core import money
--- api/tests/test_views.py
import acme.api.views
--- core/setup.cfg
[metadata]
name = acme-core
[options]
package_dir =
    =lib
--- core/lib/acme/core/money.py
--- demo/pyproject.toml
[project]
name = "demo"
--- demo/yaml.py
--- api/code/acme/api/settings.py
import yaml"#;
    check_links(
        project,
        &[
            "api/code/acme/api/views.py -> core/lib/acme/core/money.py",
            "api/tests/test_views.py -> api/code/acme/api/views.py",
        ],
    );
}

#[test]
fn users_are_followed_through_init_stars_and_attributes() {
    let project = r#"
--- shop/__init__.py
from .money import *
from .cart import Cart as Basket
--- shop/money.py
def price(): pass
def tax(): pass
--- shop/cart.py
class Cart: pass
--- a.py
from shop import price
price()
--- b.py
import shop.money as m
m.price()
--- c.py
import shop
def total(): return shop.money.price()
--- d.py
from shop import *
price()
--- bystander.py
from shop import price, tax
def f(price): return tax(price)
--- typed.py
from typing import TYPE_CHECKING
if TYPE_CHECKING:
    from shop import Basket
def f(basket: "Basket"): pass"#;
    check_impacts(
        project,
        "shop/money.py#price",
        &["1 shop/__init__.py > a.py:2", "1 b.py:2", "1 c.py:2", "1 shop/__init__.py > d.py:2"],
    );
    check_impacts(project, "shop/cart.py#Cart", &["1 shop/__init__.py > typed.py:4 type"]);
}

#[test]
fn tests_are_reached_through_conftest_and_packages_but_not_types() {
    let project = "
--- svc/pyproject.toml
--- svc/src/app/__init__.py
from . import boot
--- svc/src/app/boot.py
--- svc/src/app/db.py
--- svc/src/app/util.py
--- svc/tests/db/conftest.py
import app.db
--- svc/tests/db/test_rows.py
def test_rows(): pass
--- svc/tests/test_util.py
import typing, app.util
if typing.TYPE_CHECKING:
    import app.db
def test_util(): pass";
    check_commands(project, "svc/src/app/db.py", &["(cd svc && python3 -m pytest tests/db/test_rows.py)"]);
    check_commands(
        project,
        "svc/src/app/boot.py",
        &["(cd svc && python3 -m pytest tests/db/test_rows.py tests/test_util.py)"],
    );
}

#[test]
fn only_what_is_certainly_missing_is_broken() {
    let project = r#"
--- p/__init__.py
--- p/_fast.pyx
--- p/extern/__init__.py
sys.meta_path.append(Finder())
--- p/lazy.py
def __getattr__(name): pass
--- p/plain.py
a, b = 1, 2
if a:
    def c(): pass
with open("x") as d: pass
--- p/app.py
from p.plain import a, b, c, d, e
from p.lazy import anything
from p import _fast, __file__
from p.lazy.moves import queue
from p.extern.vendored import thing
try:
    from p.plain import f
except ImportError:
    f = None"#;
    check_problems(project, &["p/app.py:1 p.plain.e"]);
}

#[test]
fn an_ordinary_import_passes_a_name_on_only_to_who_asks_for_it() {
    let project = "
--- base.py
def price(): pass
--- middle.py
from base import price
--- idle.py
from base import price
--- asks.py
from middle import price
price()
--- whole.py
import idle
print(idle)";
    check_impacts(project, "base.py#price", &["1 middle.py > asks.py:2"]);
}

#[test]
fn a_star_takes_only_what_is_listed() {
    let project = r#"
--- p/__init__.py
from ._impl import *
--- p/_impl.py
__all__ = ["listed"]
__all__ += ("added",)
def listed(): pass
def added(): pass
def kept(): pass
--- app.py
from p import listed, added, kept
kept()"#;
    check_problems(project, &["app.py:1 p.kept"]);
    check_impacts(project, "p/_impl.py#kept", &[]);
    let computed = project.replace(r#"("added",)"#, "other.__all__");
    check_problems(&computed, &[]);
    check_impacts(&computed, "p/_impl.py#__all__", &["2 p/__init__.py > app.py:2"]);
}

#[test]
fn plugins_and_the_package_above_a_namespace_are_loaded() {
    let project = r#"
--- p/__init__.py
--- p/ns/m.py
def f(): pass
--- tests/fix.py
--- conftest.py
pytest_plugins = ["tests.fix"]
--- tests/test_m.py
from p.ns.m import f
def test_f(): f()"#;
    check_commands(project, "tests/fix.py", &["python3 -m pytest tests/test_m.py"]);
    check_commands(project, "p/__init__.py", &["python3 -m pytest tests/test_m.py"]);
}

#[test]
fn a_name_is_hidden_only_where_python_hides_it() {
    let project = "
--- a.py
def f(): pass
--- iterable.py
from a import f
def g(): return [f for f in f()]
--- local_class.py
from a import f
def g():
    class L: f = 1
    return f()
--- hidden.py
from a import f
def g(x): return [f for f in x if f for y in f]";
    check_impacts(project, "a.py#f", &["1 iterable.py:2", "1 local_class.py:4"]);
}

#[test]
fn a_star_passes_on_the_name_default() {
    check_problems("--- d.py\ndefault = 1\n--- e.py\nfrom d import *\n--- g.py\nfrom e import default", &[]);
}
