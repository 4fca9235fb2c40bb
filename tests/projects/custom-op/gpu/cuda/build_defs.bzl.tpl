def cuda_is_configured():
    return %{cuda_is_configured}

def if_cuda_is_configured(value):
    return value if cuda_is_configured() else []
