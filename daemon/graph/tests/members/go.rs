//! Tests finding the uses of members in Go.

use super::check_uses;

const CART: &str = "
--- go.mod
module example.com/app
--- shop/cart.go
package shop
type Cart struct{}
type Tally struct{}
func (t Tally) Add(item string) {}
func Open() (*Cart, error) { return nil, nil }
var Default = &Cart{}
--- shop/add.go
package shop
func (c *Cart) Add(item string) {} // target
";

#[track_caller]
fn check_with_cart(source: &str) {
    check_uses(&format!("{CART}--- main.go\npackage main\nimport \"example.com/app/shop\"{source}"));
}

#[test]
fn a_method_is_found_in_another_file_than_its_type() {
    check_with_cart(
        r#"
func use(tally shop.Tally, thing any) {
    cart, _ := shop.Open()
    cart.Add("a") // bound
    tally.Add("a")
    shop.Default.Add("a") // bound
    new(shop.Cart).Add("a") // bound
    (*shop.Cart).Add(cart, "a") // bound
    switch it := thing.(type) {
    case *shop.Cart:
        it.Add("a") // bound
    case shop.Tally:
        it.Add("a")
    }
}
"#,
    );
}

#[test]
fn containers_functions_and_generics_hand_their_elements_on() {
    check_with_cart(
        r#"
type Carts []*shop.Cart
type Opener func() *shop.Cart
type Box[T any] struct{ value T }
func (b Box[V]) Get() V { return b.value }
func first[T any](all []T) T { return all[0] }
func use(carts Carts, named map[string]Opener, coming chan shop.Cart, box Box[shop.Cart]) {
    for _, cart := range carts {
        cart.Add("a") // bound
    }
    if open, ok := named["a"]; ok {
        open().Add("a") // bound
    }
    (<-coming).Add("a") // bound
    box.Get().Add("a") // bound
    first(carts).Add("a") // bound
}
"#,
    );
}

#[test]
fn embedding_promotes_a_method_and_a_shape_implements_an_interface() {
    check_with_cart(
        r#"
type Gift struct{ *shop.Cart }
type Own struct{ shop.Cart }
func (Own) Add(item string) {}
type Adder interface{ Add(item string) }
type Counter interface{ Add(count int) }
type Both interface{ Adder; Remove() }
func use(gift Gift, own Own, adder Adder, counter Counter) {
    gift.Add("a") // bound
    own.Add("a")
    own.Cart.Add("a") // bound
    adder.Add("a") // dispatched
    counter.Add(1)
}
"#,
    );
}

#[test]
fn a_type_that_embeds_one_from_outside_may_have_the_rest_of_an_interface() {
    check_uses(
        r#"
--- go.mod
module example.com/app
--- wrap/wrap.go
package wrap
import "net"
type Wrapped struct{ net.Conn }
func (Wrapped) Open() {} // target
--- main.go
package main
type Port interface{ Open(); Close() error }
func use(port Port) {
    port.Open() // possible
}
"#,
    );
}

#[test]
fn the_key_of_a_literal_names_a_field() {
    check_uses(
        r#"
--- go.mod
module example.com/app
--- main.go
package main
type Cart struct {
    Owner string // target
}
type Shop struct{ Owner string }
const Owner = "a"
var one = Cart{Owner: "a"} // bound
var all = map[string][]*Cart{"a": {{Owner: "a"}}} // bound
var shop = Shop{Owner: "a"}
var named = map[string]Cart{Owner: one}
"#,
    );
}

const VARIANTS: &str = "
--- go.mod
module shop
--- disk/disk.go
package disk
type Disk struct{}
func Use(disk Disk, handle Handle) {
	disk.Sync() // SYNC
	_ = handle.Size // SIZE
}
--- disk/disk_linux.go
package disk
func (d Disk) Sync() {} // linux sync
type Handle struct {
	Size int // linux size
}
--- disk/disk_windows.go
package disk
func (d Disk) Sync() {} // windows sync
type Handle struct {
	Size int // windows size
}
func own(handle Handle) int { return handle.Size } // OWN
--- tape/tape.go
package tape
type Disk struct{}
func (d Disk) Sync() {}
func Use(disk Disk) { disk.Sync() }
";

#[test]
fn a_member_that_is_declared_for_several_builds_has_the_uses_in_each() {
    let marked = |target, bound| VARIANTS.replace(target, "target").replace(bound, "bound");
    check_uses(&marked("linux sync", "SYNC"));
    check_uses(&marked("windows sync", "SYNC"));
    check_uses(&marked("linux size", "SIZE"));
    check_uses(&marked("windows size", "SIZE").replace("OWN", "bound"));
}
