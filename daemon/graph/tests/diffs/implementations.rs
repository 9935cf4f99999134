//! Tests that a type which no longer conforms to its interface, trait or abstract base class is reported.

use crate::{check_changes, check_edit, edited};

const TYPESCRIPT: &str = "
--- store.ts
export interface Store {
  put(key: string): void
}
export abstract class Base {
  open() {}
}
--- disk.ts
import { Base, type Store } from './store'
export class Disk extends Base implements Store {
  put(key: string) {}
  override open() {}
}
--- others.ts
import { Stream } from 'node:stream'
import type { Store } from './store'
export abstract class Draft implements Store { abstract put(key: string): void }
export class Some implements Partial<Store> { put() {} }
export class Wire extends Stream implements Store { put() {} }
";

#[test]
fn a_typescript_class_needs_what_its_supertypes_require() {
    let expected = ["disk.ts:2 Store.close lacks in disk", "others.ts:5 Store.close lacks in wire?"];
    check_edit(TYPESCRIPT, "void\n}", "void\n  close(): void\n}", &expected);
    check_edit(TYPESCRIPT, "void\n}", "void\n  close?(): void\n}", &[]);
    check_edit(TYPESCRIPT, "open() {}", "open() {}\n  abstract size: number", &["disk.ts:2 Base.size lacks in disk"]);
    check_edit(TYPESCRIPT, "  put(key: string) {}\n", "", &["disk.ts:2 Store.put lacks in disk"]);
    check_edit(
        TYPESCRIPT,
        "put(key: string) {}",
        "put(key: string, n: 1) {}",
        &["disk.ts:3 Store.put differs in disk"],
    );
    check_edit(TYPESCRIPT, "put(key: string) {}", "put(key: string, n = 1) {}", &[]);
    check_edit(TYPESCRIPT, "open() {}", "start() {}", &["disk.ts:4 Disk.open stray in disk"]);
}

const JAVA: &str = "
--- a/Store.java
package a;
public interface Store<K> {
  void put(K key);
  default void flush() {}
}
--- a/Base.java
package a;
public abstract class Base implements Store<String> {}
--- a/Disk.java
package a;
public class Disk extends Base {
  @Override public void put(String key) {}
  @Override public void flush() {}
  @Override public String toString() { return null; }
}
--- a/Memory.java
package a;
class Memory implements Store<String>, java.io.Serializable {
  public void put(String key) {}
}
";

#[test]
fn a_java_class_needs_each_abstract_method_of_its_supertypes() {
    let lacking = ["a/Disk.java:2 Store.close lacks in disk", "a/Memory.java:2 Store.close lacks in memory"];
    check_edit(JAVA, "(K key);", "(K key);\n  void close();", &lacking);
    check_edit(JAVA, "(K key);", "(K key);\n  default void close() {}", &[]);
    check_edit(JAVA, "(K key);", "(K key);\n  boolean equals(Object other);", &[]);
    let differing = ["a/Disk.java:3 Store.put differs in disk", "a/Memory.java:2 Store.put lacks in memory"];
    check_edit(JAVA, "(K key);", "(K key, int count);", &differing);
    check_edit(JAVA, "default void flush", "default void sync", &["a/Disk.java:4 Disk.flush stray in disk"]);
}

const RUST: &str = "
--- Cargo.toml
[package]
name = \"demo\"
--- src/lib.rs
mod disk;
pub trait Named { fn name(&self); }
pub trait Store: Named {
    fn put(&self, key: u8);
    fn flush(&self) {}
}
--- src/disk.rs
pub struct Disk;
impl crate::Store for Disk {
    fn put(&self, key: u8) {}
    fn flush(&self) {}
}
impl crate::Named for Disk { fn name(&self) {} }
";

#[test]
fn a_rust_impl_has_just_the_items_of_its_trait() {
    check_edit(RUST, "u8);", "u8);\n    type Key;", &["src/disk.rs:2 Store.Key lacks in disk"]);
    check_edit(RUST, "u8);", "u8);\n    fn close(&self);", &["src/disk.rs:2 Store.close lacks in disk"]);
    check_edit(RUST, "u8);", "u8);\n    fn close(&self) {}", &[]);
    check_edit(RUST, "u8);", "u8, count: u8);", &["src/disk.rs:3 Store.put differs in disk"]);
    check_edit(RUST, "fn flush", "fn sync", &["src/disk.rs:4 Disk.flush stray in disk"]);
}

const PYTHON: &str = "
--- rule.py
from abc import ABC, abstractmethod

class Rule(ABC):
    @abstractmethod
    def price(self): ...
--- half.py
from rule import Rule

class Mixin(Rule):
    def price(self): ...

class Half(Mixin):
    def name(self): ...

class Full(Mixin):
    pass
";

#[test]
fn a_python_class_that_is_there_to_be_called_cannot_become_abstract() {
    let demanding = "price(self): ...\n    @abstractmethod\n    def name(self): ...";
    check_edit(PYTHON, "price(self): ...", demanding, &["half.py:9 Rule.name lacks in full"]);
    check_edit(PYTHON, "class Full", "class Draft(Rule): ...\n\nclass Full", &[]);
}

const GO: &str = "
--- go.mod
module m
--- orders/orders.go
package orders
type Putter interface {
	Put(key string) error
}
type Shop struct{ Store Putter }
func Place(p Putter) {}
--- disk/disk.go
package disk
type Store struct{}
func (Store) Put(key string) error { return nil }
--- main.go
package main
import (\"m/disk\"; \"m/orders\")
var _ orders.Putter = &disk.Store{}
func open() (orders.Putter, error) { return disk.Store{}, nil }
func main() {
	orders.Place(disk.Store{})
	_ = orders.Shop{Store: disk.Store{}}
}
";

#[test]
fn a_go_type_is_at_fault_wherever_it_is_given_as_the_interface() {
    let everywhere = |fault: &str| [3, 4, 6, 7].map(|line| format!("main.go:{line} {fault} in store"));
    let check = |old, new, fault| check_edit(GO, old, new, &everywhere(fault).each_ref().map(String::as_str));
    check("error\n}", "error\n\tClose()\n}", "Putter.Close lacks");
    check("(Store) Put(key string)", "(Store) Put(key string, n int)", "Putter.Put differs");
    check("(Store) Put", "(Store) Set", "Putter.Put lacks");
    check_edit(GO, "func (Store) Put", "func (Store) Get() {}\nfunc (Store) Put", &[]);
}

#[test]
fn a_go_interface_that_grows_reaches_the_types_that_had_its_shape() {
    check_changes(GO, &edited(GO, "error\n}", "error\n\tClose()\n}"), &["added Putter.Close: disk/disk.go main.go"]);
}

#[test]
fn what_a_lost_base_gave_is_gone() {
    let before = "
--- cart.ts
class Bag { empty() {} }
export class Cart extends Bag { add() {} }
--- till.ts
import { Cart } from './cart'
new Cart().empty()
";
    check_edit(before, " extends Bag", "", &["till.ts:2 Cart.empty gone"]);
}

#[test]
fn a_go_value_may_lack_a_new_method_where_an_outside_type_could_bring_it() {
    let before = "
--- go.mod
module shop
--- a.go
package shop
import (\"io\"; \"os\")
type File interface { Name() string }
type Wrapped struct{ io.Reader }
func (Wrapped) Name() string { return \"\" }
type Own struct{}
func (Own) Name() string { return \"\" }
var _ File = Wrapped{}
func open(file *os.File) File { return file }
func swap(file File) { file = Own{} }
";
    let expected = [
        "a.go:10 File.Flush lacks in own",
        "a.go:8 File.Flush lacks in wrapped?",
        "a.go:9 File.Flush lacks in a type from outside the repository?",
    ];
    crate::check_edit(before, "Name() string }", "Name() string; Flush() }", &expected);
    crate::check_edit(before, "type Own struct{}", "type Own struct{ size int }", &[]);
}

#[test]
fn an_override_may_be_stale_if_its_interface_also_extends_an_outside_one() {
    let before = "
--- Sink.java
interface Sink extends java.io.Flushable { void put(); }
--- Disk.java
abstract class Disk implements Sink {
  @Override public void put() {}
}
";
    crate::check_edit(before, "void put(); ", "", &["Disk.java:2 Disk.put stray in disk?"]);
    crate::check_edit(before, "put() {}", "put() {} @Override public void flush() {}", &[]);
}
