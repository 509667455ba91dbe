"""How full a device's memories are."""

from types import SimpleNamespace

from ttnn._device import MeshDevice
from ttnn._enums import BufferType
from ttnn._stand_in import call, request


@call()
def get_memory_view(device: MeshDevice, buffer_type: BufferType) -> SimpleNamespace:
    return SimpleNamespace(**request("memory_view", device=device._id)[buffer_type.name])


def get_device_info(device: MeshDevice) -> SimpleNamespace:
    grid, l1 = device.core_grid, get_memory_view(device, BufferType.L1)
    return SimpleNamespace(
        address_at_first_l1_cb_buffer=device._chip["l1_base"],
        cb_limit=l1.total_bytes_per_bank,
        l1_bank_size=l1.total_bytes_per_bank,
        l1_num_banks=l1.num_banks,
        num_compute_cores=grid.num_cores,
        num_x_compute_cores=grid.x,
        num_y_compute_cores=grid.y,
        worker_l1_size=device._chip["l1_size"],
    )


def get_buffers(device: MeshDevice) -> list[SimpleNamespace]:
    return [
        SimpleNamespace(
            device_id=device._id,
            address=buffer["address"],
            buffer_type=BufferType.DRAM if buffer["in_dram"] else BufferType.L1,
            max_size_per_bank=buffer["bytes_per_bank"],
        )
        for buffer in request("buffers", device=device._id)
    ]


def get_buffer_pages(device: MeshDevice) -> list[SimpleNamespace]:
    """The pages in L1. The real one leaves out DRAM too."""
    return [
        SimpleNamespace(
            device_id=device._id,
            address=buffer["address"],
            buffer_type=BufferType.L1,
            core_x=x,
            core_y=y,
            page_address=buffer["address"] + index * buffer["page_size"],
            page_size=buffer["page_size"],
        )
        for buffer in request("buffers", device=device._id)
        for (x, y), count in buffer["pages"]
        for index in range(count)
    ]
