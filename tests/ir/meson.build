unit_tests += {'ir_text': files('test_text.c'), 'ir_interpreter': files('test_interpreter.c')}
