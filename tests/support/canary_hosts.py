"""Small files that compile, in several styles, for canaries to be planted in."""

import random

from brunt.canary.languages import template_language
from brunt.canary.library import load_library
from brunt.canary.writing import append, new_file
from brunt.review.packs import Pack
from brunt.review.units import Unit
from tests.support.repo import changed_file

HOSTS = {
    "shop/basket.py": '''\
#!/usr/bin/env python3
"""Baskets of goods."""

from __future__ import annotations

import subprocess
from typing import overload


class Basket:
    limit = 3

    @property
    def size(self):
        return subprocess.PIPE  # the end

    @overload
    def get(self, key: int) -> int: ...
    @overload
    def get(self, key: str) -> str: ...
    def get(self, key):
        return key


def load_coupon(text):
    return """
def not_code():
    pass
""" + text
''',
    "shop/tabs.py": "def find_parcel(parcels):\n\tfor one in parcels:\n\t\treturn one\n",
    "shop/settings.py": "# Settings.\nDEBUG = False; LEVEL = (\n    1\n)\n",
    "web/cart.js": """\
"use strict";
const events = require("node:events");

class Cart extends events.EventEmitter {
    add(item) {
        this.emit("add", item);
    } /* a comment that
    goes on */
}

module.exports = {
    Cart,
};
""",
    "web/store.ts": """\
import type { Readable } from "node:stream";

export function loadCoupon(id: number): string;
export function loadCoupon(id: unknown): string {
  return String(id);
}

export default class Store {
  constructor(private source: Readable) {}

  @logged
  close(): void {
    this.source.destroy();
  }
}
""",
    "web/Badge.tsx": """\
"use client";

export const Badge = ({ label }: { label: string }) => (
  <span className="badge">{label}</span>
);
""",
    "shop/parcel.go": """\
//go:build !plan9

// Package shop sells things.
package shop

import (
\t"fmt"
\t"os"
)

type Parcel struct {
\tName string
}

// Print writes the parcel's name.
func (p Parcel) Print() {
\tfmt.Fprintln(os.Stdout, p.Name)
}
""",
    "shop/coupon.go": "package shop\n\nfunc LoadCoupon() int {\n\treturn 1\n}\n",
    "shop/label.go": 'package shop\n\nimport "strings"\n\nvar Upper = strings.ToUpper\n',
    "src/parcel.rs": """\
//! Parcels.
#![allow(dead_code)]

use std::fmt;

/// One parcel.
#[derive(Debug)]
pub struct Parcel {
    name: String,
}

impl fmt::Display for Parcel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.name)
    }
}
""",
    "src/coupon.rs": "pub type Result<T> = std::result::Result<T, ()>;\n\npub fn one() {\n}\n",
    "shop/Basket.java": """\
package shop;

import java.io.IOException;

public class Basket {
  private int size;

  @Override
  public String toString() {
    return "basket of " + size;
  }

  class Coupon {
    void redeem() throws IOException {}
  }
}
""",
    "shop/Parcel.java": "package shop;\n\nrecord Parcel(int size) {\n\tParcel {\n\t}\n}\n",
    "shop/Basket.kt": "package shop\n\nimport kotlin.math.abs\n\nclass Basket(val size: Int)\n",
    "shop/Coupon.kt": "package shop\n\nfun loadCoupon(): Int {\n  return 1\n}\n",
    "src/parcel.c": """\
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>

#ifndef LIMIT
#define LIMIT 3
#endif

int load_parcel(void)
{
\treturn LIMIT;
}
""",
    "src/coupon.c": "int load_coupon(void) {\n  return 1;\n}\n",
    "src/basket.cpp": """\
#include <string>
#include <vector>

namespace shop {
class Basket {
 public:
  std::vector<std::string> items;
};
}  // namespace shop
""",
    "src/coupon.cc": "int load_coupon() {\n  return 1;\n}\n",
    "Shop/Basket.cs": """\
using System;
using System.IO;

namespace Shop
{
    public class Basket
    {
        public int Size { get; set; }
    }
}
""",
    "Shop/Coupon.cs": "public class Coupon\n{\n\tpublic int Size;\n}\n",
    "lib/basket.rb": """\
# frozen_string_literal: true

module Shop
  class Basket
    def size
      1
    end
  end
end
""",
    "lib/coupon.rb": 'require "securerandom"\n\ndef load_coupon\n\tSecureRandom.hex\nend\n',
    "src/Basket.php": """\
<?php

declare(strict_types=1);

namespace Shop\\Sales;

final class Basket
{
    public int $size = 0;
}
""",
    "src/coupon.php": "<?php\nfunction loadCoupon() {\n\treturn 1;\n}\n",
    "Shop/Basket.swift": "import Foundation\n\nstruct Basket {\n  let size: Int\n}\n",
    "Shop/Coupon.swift": "func loadCoupon() -> Int {\n    return 1\n}\n",
}


def unit_of(path, head, base=""):
    """A unit that shows the whole file."""
    file = changed_file(path, head, base)
    return Unit(file, file.changed, tuple(range(len(file.rows))))


def pack_of(*files):
    return Pack(tuple(Unit(file, file.changed or (0,), file.changed) for file in files))


def plantings(language, decoy):
    """Every template in every host of this language where it fits, and in a file of its own."""
    rng = random.Random(1)
    hosts = [changed_file(path, text) for path, text in HOSTS.items()]
    hosts = [host for host in hosts if template_language(host.language) == language]
    for template in load_library().templates(language):
        yield template, new_file(hosts[0], template, decoy, rng, ())
        for host in hosts:
            if planting := append(host, template, decoy, rng, ()):
                yield template, planting
