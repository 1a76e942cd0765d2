"""Whether to multiply in bfloat16, which is twice as fast on a processor that has it and slow elsewhere."""

import torch


def use_bfloat16(device: str = "cpu") -> bool:
    abilities = torch.cpu.get_capabilities()
    return device == "cpu" and bool(abilities.get("avx512_bf16") or abilities.get("amx_bf16"))
