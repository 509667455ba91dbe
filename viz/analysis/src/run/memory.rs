//! The questions about a memory report whose answers are kept, or that need the ops CSV too.
//!
//! The others are methods of [`MemoryReport`](crate::memory::MemoryReport).

use std::sync::Arc;

use super::{Memo, Run};
use crate::find::Part;
use crate::listing::{Paging, RowWindow};
use crate::memory::{
    AddressMap, BankView, BufferEntry, BufferId, BufferQuery, Clock, Flow, Folding, GraphQuery,
    LateTensors, MapOutline, OnDevice, OperationGraph, OperationId, OperationQuery, OperationRange,
    OperationRow, OperationsOutline, Picture, Pressure, Ranked, Ranking, Scope, Subject,
    TensorEntry, TensorId, TensorQuery, TensorStory, Timing, lacks,
};
use crate::warning::{Warning, WarningKind};
use crate::{Error, Result};

#[derive(Default)]
pub(super) struct MemoryViews {
    tensors: Memo<(OperationRange, TensorQuery), Vec<usize>>,
    buffers: Memo<(Scope, BufferQuery), Vec<Vec<BufferId>>>,
    late: Memo<Scope, Vec<LateTensors>>,
    /// The key says whether the map is to scale.
    maps: Memo<(Scope, bool), AddressMap>,
    flows: Memo<OperationRange, Flow>,
    pictures: Memo<(OperationRange, Folding), Picture>,
    /// The key says whether the times are the device's.
    timings: Memo<(OperationRange, bool), Timing>,
}

impl Run {
    /// The window says which row `subject` has.
    pub fn tensors(
        &self,
        range: OperationRange,
        query: TensorQuery,
        paging: Paging,
        subject: Subject,
    ) -> Result<RowWindow<TensorEntry>> {
        let report = self.memory()?;
        let list = || Ok(report.list_tensors(range, &query));
        let listed = self.memory_views.tensors.get((range, query.clone()), list)?;
        let entry = |&at: &usize| report.tensor_entry(&report.tensors[at]);
        let mut window = RowWindow::of(&listed, paging, entry);
        window.found =
            subject.tensor.and_then(|id| listed.iter().position(|&at| report.tensors[at].id == id));
        Ok(window)
    }

    /// Its advice is about the peak of `range`.
    pub fn tensor_story(&self, id: TensorId, range: OperationRange) -> Result<TensorStory> {
        let report = self.memory()?;
        let tensor = report.tensor(id).ok_or_else(|| lacks(format!("tensor {id}")))?;
        let buffer = tensor.buffers.first().filter(|_| tensor.late_deallocation);
        let late =
            buffer.map(|&id| self.late_tensors(report.scope(report.buffers[id].memory, range)));
        Ok(report.tensor_story(tensor, range, &late.transpose()?.unwrap_or_default()))
    }

    fn late_tensors(&self, scope: Scope) -> Result<Arc<Vec<LateTensors>>> {
        self.memory_views.late.get(scope, || Ok(self.memory()?.late_tensors(scope)))
    }

    /// Why a bank is full, and what to free. If `view` names no device, all count, as in a summary.
    pub fn pressure(&self, view: BankView) -> Result<Pressure> {
        let report = self.memory()?;
        let scope = report.scope_of(view)?.on(view.device);
        Ok(report.pressure(scope, &self.late_tensors(scope)?))
    }

    /// The window says which row `subject` has.
    pub fn buffers(
        &self,
        view: BankView,
        query: BufferQuery,
        paging: Paging,
        subject: Subject,
    ) -> Result<RowWindow<BufferEntry>> {
        let report = self.memory()?;
        let scope = report.scope_of(view)?;
        let list = || Ok(report.list_buffers(scope, &query));
        let listed = self.memory_views.buffers.get((scope, query.clone()), list)?;
        Ok(report.buffer_window(scope, &listed, paging, subject))
    }

    pub fn address_map(&self, view: BankView) -> Result<Arc<AddressMap>> {
        let report = self.memory()?;
        let scope = report.scope_of(view)?;
        let make = || Ok(AddressMap::new(&report, scope, view.to_scale));
        self.memory_views.maps.get((scope, view.to_scale), make)
    }

    /// Where `view` leaves it open, this is the bank of `subject`, or else of a failed allocation.
    pub fn map_outline(
        &self,
        view: BankView,
        subject: Subject,
        pointed_out: Option<OperationId>,
    ) -> Result<MapOutline> {
        let report = self.memory()?;
        let map = self.address_map(report.aim(view, subject))?;
        Ok(map.outline(&report, view, subject, pointed_out, self.has(Part::Ops)))
    }

    /// The buffers or operations of a bank that rank highest.
    pub fn top_of_map(&self, view: BankView, by: Ranking, count: usize) -> Result<Vec<Ranked>> {
        let map = self.address_map(view)?;
        let unlinked = || Error::Absent("this ranking needs an ops CSV of the same run".to_owned());
        let times =
            by.needs_ops_csv().then(|| self.on_device().ok_or_else(unlinked)).transpose()?;
        Ok(map.top(&*self.memory()?, by, count, times.as_deref()))
    }

    /// With a `subject`, only the operations that make or take it are listed.
    pub fn operations(
        &self,
        range: OperationRange,
        query: OperationQuery,
        paging: Paging,
        subject: Subject,
    ) -> Result<RowWindow<OperationRow>> {
        Ok(self.memory()?.list_operations(
            range,
            subject,
            &query,
            paging,
            self.on_device().as_deref(),
        ))
    }

    /// Without a `device`, the fullest operation is sought on all.
    pub fn operations_outline(
        &self,
        range: OperationRange,
        device: Option<u64>,
    ) -> Result<OperationsOutline> {
        let mut outline =
            self.memory()?.operations_outline(range, device, self.on_device().as_deref());
        match self.attempted_link() {
            Ok(link) if link.is_doubtful() => {
                let coverage = &link.coverage;
                let message =
                    format!("the ops CSV seems to be of another run, and is not used. {coverage}");
                outline.warnings.push(Warning::new(WarningKind::DoubtfulLink, message));
            }
            link => outline.warnings.extend(link.ok().and_then(|link| link.unlike_sizes.clone())),
        }
        Ok(outline)
    }

    pub fn operation_graph(
        &self,
        range: OperationRange,
        query: GraphQuery,
    ) -> Result<OperationGraph> {
        let (report, kept) = (self.memory()?, &self.memory_views);
        let flow = kept.flows.get(range, || Ok(Flow::new(&report, range)))?;
        let folding = query.folding(&report, &flow);
        let picture = kept
            .pictures
            .get((range, folding.clone()), || Ok(Picture::new(&report, &flow, &folding)))?;
        let has_times = |device: &Arc<OnDevice>| {
            report.operations.iter().any(|operation| device.time(operation.id).is_some())
        };
        let device = self.on_device().filter(has_times);
        let chosen = device.as_deref().filter(|_| query.clock != Some(Clock::Host));
        let timing = kept
            .timings
            .get((range, chosen.is_some()), || Ok(Timing::new(&report, &flow, chosen)))?;
        let device = device.zip(self.link().map(|link| link.coverage.method));
        Ok(OperationGraph { report, flow, picture, timing, device, query })
    }
}
