//! The few kinds of request that are made of a collection. Each write has reached every live replica when it returns.

use std::collections::BTreeMap;

use pincite_core::{Error, Result};
use prost::Message;
use qdrant_client::qdrant as grpc;
use qdrant_client::qdrant::points_update_operation::{self as operation, Operation};
use qdrant_client::qdrant::{UpdateMode, UpdateStatus};
use qdrant_client::{Qdrant, QdrantError};
use tokio::task::JoinSet;

use super::link::Link;
use super::wire::{Payload, Point};
use crate::format::superseded;

/// A request carries at most this many points, and stops growing at this many bytes.
pub(super) const BATCH_POINTS: usize = 256;
const BATCH_BYTES: usize = 4 << 20;

/// How many requests are under way together. They cost one round trip.
const AT_ONCE: usize = 128;

/// One replica puts a shard's writes in order, which makes a conditional write sound. `Strong` would fix that replica
/// for good, and refuse every write while its node is down.
const ORDERING: grpc::WriteOrdering = grpc::WriteOrdering { r#type: grpc::WriteOrderingType::Medium as i32 };

/// One collection of the server. If it does not exist, it reads as empty.
pub(super) struct Requests<'a> {
    pub link: &'a Link,
    pub name: String,
}

/// Which parts of each point to read.
#[derive(Clone)]
pub(super) struct Parts {
    pub fields: Vec<&'static str>,
    pub vectors: bool,
}

impl Requests<'_> {
    /// Sends the requests side by side, and gives the replies in order.
    fn together<R: Clone + Send + 'static, T: Send + 'static, F>(
        &self,
        all: &[R],
        send: fn(Qdrant, R) -> F,
    ) -> Result<Vec<T>>
    where
        F: Future<Output = Result<T, QdrantError>> + Send + 'static,
    {
        let mut replies = Vec::new();
        for requests in all.chunks(AT_ONCE) {
            let reply = self.link.read(&(requests.to_vec(), send), |client, (requests, send)| async move {
                let mut running = JoinSet::new();
                for (index, request) in requests.into_iter().enumerate() {
                    let reply = send(client.clone(), request);
                    running.spawn(async move { Ok((index, reply.await?)) });
                }
                running.join_all().await.into_iter().collect::<Result<BTreeMap<_, _>, _>>()
            })?;
            replies.extend(reply.unwrap_or_default().into_values());
        }
        Ok(replies)
    }

    pub fn get(&self, ids: &[grpc::PointId], parts: &Parts) -> Result<Vec<Point>> {
        let request = |ids: &[grpc::PointId]| grpc::GetPoints {
            collection_name: self.name.clone(),
            ids: ids.to_vec(),
            with_payload: Some(parts.fields.clone().into()),
            with_vectors: Some(parts.vectors.into()),
            ..Default::default()
        };
        let requests: Vec<_> = ids.chunks(BATCH_POINTS).map(request).collect();
        let replies = self.together(&requests, |client, request| async move { client.get_points(request).await })?;
        let points = replies.into_iter().flat_map(|reply| reply.result);
        points.map(|point| Point::new(point.id, point.payload, point.vectors.as_ref())).collect()
    }

    /// `None` stands for a filter that matches nothing.
    pub fn count(&self, filters: &[Option<grpc::Filter>]) -> Result<Vec<usize>> {
        let request = |filter: &grpc::Filter| grpc::CountPoints {
            collection_name: self.name.clone(),
            filter: Some(filter.clone()),
            exact: Some(true),
            ..Default::default()
        };
        let requests: Vec<_> = filters.iter().flatten().map(request).collect();
        let mut replies =
            self.together(&requests, |client, request| async move { client.count(request).await })?.into_iter();
        let count = |filter: &Option<_>| filter.as_ref().and_then(|_| replies.next()?.result).map_or(0, |it| it.count);
        Ok(filters.iter().map(count).map(|count| count as usize).collect())
    }

    /// One request, with a list of points for each query. `None` stands for a query that matches nothing.
    pub fn query(&self, queries: Vec<Option<grpc::QueryPoints>>, parts: &Parts) -> Result<Vec<Vec<Point>>> {
        let is_sent: Vec<bool> = queries.iter().map(Option::is_some).collect();
        let complete = |query| grpc::QueryPoints {
            collection_name: self.name.clone(),
            with_payload: Some(parts.fields.clone().into()),
            with_vectors: Some(parts.vectors.into()),
            ..query
        };
        let query_points: Vec<_> = queries.into_iter().flatten().map(complete).collect();
        let request = grpc::QueryBatchPoints { collection_name: self.name.clone(), query_points, ..Default::default() };
        let send = || self.link.read(&request, |client, request| async move { client.query_batch(request).await });
        let reply = is_sent.contains(&true).then(send).transpose()?.flatten();
        let mut lists = reply.into_iter().flat_map(|reply| reply.result);
        let list = |is_sent: bool| {
            let points = is_sent.then(|| lists.next()).flatten().into_iter().flat_map(|list| list.result);
            points.map(|point| Point::new(point.id, point.payload, point.vectors.as_ref())).collect()
        };
        is_sent.into_iter().map(list).collect()
    }

    /// One page of the points that match, in the order of their ids, and where the next page starts.
    pub fn page(
        &self,
        filter: &grpc::Filter,
        parts: &Parts,
        limit: usize,
        offset: Option<grpc::PointId>,
    ) -> Result<(Vec<Point>, Option<grpc::PointId>)> {
        let request = grpc::ScrollPoints {
            collection_name: self.name.clone(),
            filter: Some(filter.clone()),
            limit: Some(limit.min(BATCH_POINTS) as u32),
            offset,
            with_payload: Some(parts.fields.clone().into()),
            with_vectors: Some(parts.vectors.into()),
            ..Default::default()
        };
        let reply = self.link.read(&request, |client, request| async move { client.scroll(request).await })?;
        let reply = reply.unwrap_or_default();
        let points = reply.result.into_iter().map(|point| Point::new(point.id, point.payload, point.vectors.as_ref()));
        Ok((points.collect::<Result<_>>()?, reply.next_page_offset))
    }

    pub fn each_page(
        &self,
        filter: &grpc::Filter,
        parts: &Parts,
        each: &mut dyn FnMut(Vec<Point>) -> Result<()>,
    ) -> Result<()> {
        let mut offset = None;
        loop {
            let (page, next) = self.page(filter, parts, BATCH_POINTS, offset)?;
            each(page)?;
            offset = next;
            if offset.is_none() {
                return Ok(());
            }
        }
    }

    pub fn all(&self, filter: &grpc::Filter, parts: &Parts) -> Result<Vec<Point>> {
        let mut all = Vec::new();
        self.each_page(filter, parts, &mut |page| {
            all.extend(page);
            Ok(())
        })?;
        Ok(all)
    }

    /// Applies the operations in order. Without the collection it fails as superseded.
    pub fn apply(&self, operations: impl IntoIterator<Item = Operation>) -> Result<()> {
        let operations = operations.into_iter().map(|it| grpc::PointsUpdateOperation { operation: Some(it) }).collect();
        let request = grpc::UpdateBatchPoints {
            collection_name: self.name.clone(),
            wait: Some(true),
            operations,
            ordering: Some(ORDERING),
            ..Default::default()
        };
        let reply =
            self.link.write(&request, |client, request| async move { client.update_points_batch(request).await })?;
        match reply
            .ok_or_else(superseded)?
            .result
            .iter()
            .map(grpc::UpdateResult::status)
            .find(|it| *it != UpdateStatus::Completed)
        {
            None => Ok(()),
            Some(status) => Err(Error::store(format!(
                "Qdrant has not confirmed a write ({status:?}); check its load and try again"
            ))),
        }
    }

    /// `only_if` is a condition on the stored points.
    pub fn upsert(
        &self,
        points: impl IntoIterator<Item = grpc::PointStruct>,
        mode: UpdateMode,
        only_if: Option<&grpc::Filter>,
    ) -> Result<()> {
        let mut points = points.into_iter().peekable();
        while points.peek().is_some() {
            let (mut batch, mut bytes) = (Vec::new(), 0);
            while let Some(point) = points.next_if(|_| batch.len() < BATCH_POINTS && bytes < BATCH_BYTES) {
                bytes += point.encoded_len();
                batch.push(point);
            }
            self.apply([Operation::Upsert(operation::PointStructList {
                points: batch,
                update_filter: only_if.cloned(),
                update_mode: (mode != UpdateMode::Upsert).then_some(mode.into()),
                ..Default::default()
            })])?;
        }
        Ok(())
    }
}

pub(super) fn deletion(points: impl Into<grpc::PointsSelector>) -> Operation {
    Operation::DeletePoints(operation::DeletePoints { points: Some(points.into()), ..Default::default() })
}

/// Sets one field of the points that match.
pub(super) fn setting(field: &str, value: impl Into<grpc::Value>, filter: grpc::Filter) -> Operation {
    let payload = Payload::from([(field.to_owned(), value.into())]);
    Operation::SetPayload(operation::SetPayload { payload, points_selector: Some(filter.into()), ..Default::default() })
}
