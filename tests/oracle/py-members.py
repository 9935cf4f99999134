#!/usr/bin/env python3
"""Who uses each method of a Python checkout, by mypy, in the shape that measure/members.py describes.

py-members.py REPO FOLDER...      e.g. py-members.py scrapy scrapy tests
"""

import json
import os
import sys
from collections import defaultdict

from mypy import build, nodes, types
from mypy.find_sources import create_source_list
from mypy.options import Options
from mypy.server.subexpr import get_subexpressions

os.chdir(sys.argv[1])
options = Options()
options.preserve_asts = options.export_types = options.check_untyped_defs = options.ignore_missing_imports = True
options.no_site_packages = options.explicit_package_bases = options.namespace_packages = True
options.incremental, options.cache_dir = False, os.devnull
options.mypy_path, options.exclude = ["src"], [r"/(roots|fixtures|sample_data|testdata)/"]
sources = create_source_list(sys.argv[2:], options)
result = build.build(sources, options)
paths = {source.module: os.path.relpath(source.path) for source in sources if source.path}


def classes(given: types.Type | None) -> list[nodes.TypeInfo | None]:
    """The classes that a value may be of, or be; None for one that is not known."""
    match types.get_proper_type(given):
        case types.Instance(type=info):
            return [info]
        case types.UnionType(items=items):
            return [info for item in items for info in classes(item)]
        case types.NoneType():
            return []
        case types.TypeType(item=inner) | types.TypeVarType(upper_bound=inner):
            return classes(inner)
        case types.TupleType(partial_fallback=fallback):
            return classes(fallback)
        case types.FunctionLike() as function if function.is_type_obj():
            return [function.type_object()]
    return [None]


users: dict[tuple[nodes.TypeInfo | None, str], set[str]] = defaultdict(set)
for module, path in paths.items():
    for node in get_subexpressions(result.files[module]):
        if isinstance(node, nodes.MemberExpr) and not isinstance(getattr(node.expr, "node", None), nodes.MypyFile):
            for info in classes(result.types.get(node.expr)):
                users[info and info.get_containing_type_info(node.name), node.name].add(path)
        elif isinstance(node, nodes.SuperExpr) and node.info:
            users[next((base for base in node.info.mro[1:] if node.name in base.names), None), node.name].add(path)
        elif isinstance(node, nodes.StrExpr):
            users[None, node.value].add(path)

declared = [
    (symbol.node, name, member.node)
    for module in paths
    for symbol in result.files[module].names.values()
    if isinstance(symbol.node, nodes.TypeInfo) and symbol.node.module_name == module
    for name, member in symbol.node.names.items()
    if not name.startswith("__")
]
kin: dict[tuple[nodes.TypeInfo, str], set[str]] = defaultdict(set)
dispatched: dict[tuple[nodes.TypeInfo, str], set[str]] = defaultdict(set)
for info, name, _ in declared:
    for base in info.mro[1:]:
        if name in base.names and base.module_name in paths:
            kin[info, name] |= users[base, name] | {paths[base.module_name]}
            kin[base, name] |= users[info, name] | {paths[info.module_name]}
            if base.is_protocol or any(name == abstract for abstract, _ in base.abstract_attributes):
                dispatched[info, name] |= users[base, name]
protocols = {info for info, _, _ in declared if info.is_protocol}
for info, name, _ in declared:
    for protocol in protocols:
        if name in protocol.names and all(info.get(wanted) for wanted in protocol.protocol_members):
            kin[info, name] |= users[protocol, name] | {paths[protocol.module_name]}
            kin[protocol, name] |= users[info, name] | {paths[info.module_name]}

json.dump(
    {
        "files": sorted(paths.values()),
        "members": [
            {
                "name": f"{info.name}.{name}",
                "kind": "method",
                "file": paths[info.module_name],
                "line": getattr(node, "func", node).line,
                "users": sorted(users[info, name]),
                "dispatched": sorted(dispatched[info, name]),
                "maybe": sorted(kin[info, name] | users[None, name]),
            }
            for info, name, node in declared
            if isinstance(node, (nodes.FuncDef, nodes.Decorator)) and node.line > info.line
        ],
    },
    sys.stdout,
)
