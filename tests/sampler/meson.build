unit_tests += {
    'sampling': files('harness.c', 'reference.c', 'test_sampling.c'),
    'convolution': files('harness.c', 'reference.c', 'test_convolution.c'),
    'pixels': files('harness.c', 'test_pixels.c'),
    'narrowing': files('harness.c', 'test_narrowing.c'),
}
