//! Tests finding the uses of members in the scripts and markup of Vue and Svelte components.

use super::check_uses;
use super::typescript::CART;

#[test]
fn the_scripts_and_markup_of_components_use_members() {
    check_uses(&format!(
        "{CART}--- View.vue
<script setup lang=\"ts\">
import {{ ref }} from 'vue'
import {{ Cart }} from './cart'
const cart = ref(new Cart())
const props = defineProps<{{ cart: Cart }}>()
cart.value.add('a') // bound
props.cart.add('a') // bound
</script>
<template>
  <a @click=\"cart.add('a')\" /> // bound
</template>
--- View.svelte
<script lang=\"ts\">
import type {{ Cart }} from './cart'
let {{ cart }}: {{ cart: Cart }} = $props()
</script>
<a onclick={{() => cart.add('a')}} /> // bound
"
    ));
}

#[test]
fn what_only_markup_names_is_a_possible_use() {
    check_uses(&format!(
        "{CART}--- View.vue
<script>
import {{ Cart }} from './cart'
export default {{ props: {{ cart: Cart }} }}
</script>
<template>
  <a @click=\"cart.add('a')\" /> // possible
  <a v-for=\"each in all\" @click=\"each.add('a')\" /> // possible
  <a @click=\"all[0]?.add('a')\" /> // possible
  <p>plain.add</p>
</template>
"
    ));
}

#[test]
fn a_component_that_names_no_language_is_javascript() {
    check_uses(&format!(
        "{CART}--- View.svelte
<script>
/** @type {{import('./cart').Cart}} */
export let cart
cart.add('a') // bound
</script>
<a on:click={{() => cart.add('a')}} /> // bound
"
    ));
}
