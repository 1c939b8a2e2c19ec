test('charts', python, args: files('test_charts.py'), suite: 'manual', timeout: 300)
