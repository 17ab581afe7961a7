//! Short ways to run a statement, each through the connection's cache.

use rusqlite::types::FromSql;
use rusqlite::{Connection, OptionalExtension, Params, Row};

use super::fault::Result;

pub(super) trait Sql {
    fn run(&self, sql: &str, parameters: impl Params) -> Result<()>;

    /// What `read` makes of each row.
    fn map<T>(&self, sql: &str, parameters: impl Params, read: impl Fn(&Row) -> rusqlite::Result<T>) -> Result<Vec<T>>;

    /// The first column of each row.
    fn column<T: FromSql>(&self, sql: &str, parameters: impl Params) -> Result<Vec<T>> {
        self.map(sql, parameters, |row| row.get(0))
    }

    /// The first row, as a tuple.
    fn first<T>(&self, sql: &str, parameters: impl Params) -> Result<Option<T>>
    where
        T: for<'a> TryFrom<&'a Row<'a>, Error = rusqlite::Error>;
}

impl Sql for Connection {
    fn run(&self, sql: &str, parameters: impl Params) -> Result<()> {
        self.prepare_cached(sql)?.execute(parameters)?;
        Ok(())
    }

    fn map<T>(&self, sql: &str, parameters: impl Params, read: impl Fn(&Row) -> rusqlite::Result<T>) -> Result<Vec<T>> {
        Ok(self.prepare_cached(sql)?.query_map(parameters, read)?.collect::<Result<_, _>>()?)
    }

    fn first<T>(&self, sql: &str, parameters: impl Params) -> Result<Option<T>>
    where
        T: for<'a> TryFrom<&'a Row<'a>, Error = rusqlite::Error>,
    {
        Ok(self.prepare_cached(sql)?.query_row(parameters, |row| row.try_into()).optional()?)
    }
}

pub(super) fn blob<'r>(row: &'r Row, column: usize) -> rusqlite::Result<&'r [u8]> {
    Ok(row.get_ref(column)?.as_blob()?)
}
