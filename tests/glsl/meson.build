foreach part : ['builtins', 'language', 'limits', 'link', 'preprocessor']
    unit_tests += {'glsl_' + part: files('support.c', 'test_' + part + '.c')}
endforeach
