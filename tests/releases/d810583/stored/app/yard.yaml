network: {mode: allowlist, allow: [site.test, elsewhere.test]}
