test('sizes', python, args: files('sizes.py'), suite: 'wasm', timeout: 120)
