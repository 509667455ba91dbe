"""The stand-in's functions of images, and its sliding window, against torch's."""

import torch
import torch.nn.functional as F

import ttnn

device = ttnn.open_device(device_id=0)
torch.manual_seed(0)
image, weights, bias = torch.randn(2, 6, 9, 11), torch.randn(4, 3, 3, 2), torch.randn(4)


def put(values):
    return ttnn.from_torch(values, device=device)


def check(ours, expected):
    """torch has its channels second."""
    expected = expected.permute(0, 2, 3, 1)
    torch.testing.assert_close(ours.to_torch().reshape(expected.shape), expected, atol=1e-4, rtol=0)


x = put(image.permute(0, 2, 3, 1))
window = {"stride": (2, 1), "padding": (1, 2), "dilation": (1, 2), "groups": 2}
sizes = {"batch_size": 2, "input_height": 9, "input_width": 11, "kernel_size": (3, 2)}
prepared = ttnn.from_torch(weights), ttnn.from_torch(bias.reshape(1, 1, 1, 4))
for _ in range(2):
    result, extents, prepared = ttnn.conv2d(
        input_tensor=x,
        weight_tensor=prepared[0],
        bias_tensor=prepared[1],
        device=device,
        in_channels=6,
        out_channels=4,
        conv_config=ttnn.Conv2dConfig(activation=ttnn.UnaryWithParam(ttnn.UnaryOpType.RELU)),
        return_output_dim=True,
        return_weights_and_bias=True,
        **window | sizes,
    )
    expected = F.conv2d(image, weights, bias, **window).relu()
    check(result, expected)
    assert list(extents) == list(expected.shape[2:]) and result.shape == (1, 1, 2 * 5 * 13, 4)

pool = (3, 2), (2, 2), (1, 1)
check(ttnn.max_pool2d(x, 2, 9, 11, 6, *pool, (1, 1), dtype=x.dtype), F.max_pool2d(image, *pool))
for counts in (True, False):
    mean = ttnn.avg_pool2d(x, 2, 9, 11, 6, *pool, False, counts, dtype=x.dtype)
    check(mean, F.avg_pool2d(image, *pool, count_include_pad=counts))
for mode in ("nearest", "bilinear"):
    check(ttnn.upsample(x, (2, 3), mode=mode), F.interpolate(image, scale_factor=(2, 3), mode=mode))
scale = torch.randn(6)
normed = ttnn.group_norm(x, num_groups=3, epsilon=1e-5, weight=put(scale), inplace=False)
check(normed, F.group_norm(image, 3, scale))

q, k, v = torch.randn(3, 2, 4, 7, 8)
attended = ttnn.transformer.scaled_dot_product_attention(
    *map(put, (q, k, v)), sliding_window_size=3
)
seen = torch.ones(7, 7).tril().triu(-2).bool()
torch.testing.assert_close(attended.to_torch(), F.scaled_dot_product_attention(q, k, v, seen))
